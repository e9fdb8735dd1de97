from .findings import Finding
from .registers import CustomerReading, Meter, RegisterReading, UnreadContract
from .store import Channel, Day, Edit, Point, Retention, Revision

__all__ = [
    "Channel",
    "CustomerReading",
    "Day",
    "Edit",
    "Finding",
    "Meter",
    "Point",
    "RegisterReading",
    "Retention",
    "Revision",
    "UnreadContract",
]
