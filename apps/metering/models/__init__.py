from .findings import Finding
from .registers import Meter, RegisterReading
from .store import Channel, Day, Edit, Point, Revision

__all__ = ["Channel", "Day", "Edit", "Finding", "Meter", "Point", "RegisterReading", "Revision"]
