from .accounts import close_month, rename_account
from .clearing import clear, net_credit, undo_clearings
from .posting import NewEntry, NewPosting, post, transfer

__all__ = [
    "NewEntry",
    "NewPosting",
    "clear",
    "close_month",
    "net_credit",
    "post",
    "rename_account",
    "transfer",
    "undo_clearings",
]
