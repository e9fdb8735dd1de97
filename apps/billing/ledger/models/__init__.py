from .accounts import Account, Role
from .items import Cancellation, Clearing, Item, Recovery
from .journal import INVOICED, ClosedMonth, Entry, Kind, Posting

__all__ = [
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
