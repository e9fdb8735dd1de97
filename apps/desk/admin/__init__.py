from . import arrears, notes, post, records

__all__ = ["arrears", "notes", "post", "records"]
