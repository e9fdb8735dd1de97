from .accounts import Account, Role
from .items import Clearing, Item
from .journal import INVOICED, ClosedMonth, Entry, Kind, Posting

__all__ = [
    "INVOICED",
    "Account",
    "Clearing",
    "ClosedMonth",
    "Entry",
    "Item",
    "Kind",
    "Posting",
    "Role",
]
