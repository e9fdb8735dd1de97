from .accounts import BALANCE_SHEET, Account, Role
from .items import Cancellation, Clearing, Item, Recovery
from .journal import INVOICED, ClosedMonth, Entry, Kind, Posting

__all__ = [
    "BALANCE_SHEET",
    "INVOICED",
    "Account",
    "Cancellation",
    "Clearing",
    "ClosedMonth",
    "Entry",
    "Item",
    "Kind",
    "Posting",
    "Recovery",
    "Role",
]
