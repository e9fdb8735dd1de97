from . import staff, staff_log, tokens

__all__ = ["staff", "staff_log", "tokens"]
