from . import arrears, batches, debtors, letters, missing_bics, statements

__all__ = ["arrears", "batches", "debtors", "letters", "missing_bics", "statements"]
