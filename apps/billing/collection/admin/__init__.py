from . import arrears, batches, debtors, statements

__all__ = ["arrears", "batches", "debtors", "statements"]
