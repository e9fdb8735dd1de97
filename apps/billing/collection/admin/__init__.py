from . import arrears, batches, debtors, missing_bics, statements

__all__ = ["arrears", "batches", "debtors", "missing_bics", "statements"]
