from . import arrears, batches, debtors, missing_bics, online, statements

__all__ = ["arrears", "batches", "debtors", "missing_bics", "online", "statements"]
