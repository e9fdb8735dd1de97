from . import arrears, batches, debtors, letters, missing_bics, online, statements

__all__ = ["arrears", "batches", "debtors", "letters", "missing_bics", "online", "statements"]
