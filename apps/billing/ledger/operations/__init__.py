from .accounts import close_month, rename_account
from .cancellations import close_canceled, note_rebills
from .clearing import EARLIEST, clear, net_credit, undo_clearings
from .posting import NewEntry, NewPosting, post, transfer
from .write_offs import recover, restore_write_offs, reverse, take_back_write_offs, write_off

__all__ = [
    "EARLIEST",
    "NewEntry",
    "NewPosting",
    "clear",
    "close_canceled",
    "close_month",
    "net_credit",
    "note_rebills",
    "post",
    "recover",
    "rename_account",
    "restore_write_offs",
    "reverse",
    "take_back_write_offs",
    "transfer",
    "undo_clearings",
    "write_off",
]
