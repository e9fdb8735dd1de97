from .accounts import Account, Role
from .items import Clearing, Item
from .journal import ClosedMonth, Entry, Kind, Posting

__all__ = ["Account", "Clearing", "ClosedMonth", "Entry", "Item", "Kind", "Posting", "Role"]
