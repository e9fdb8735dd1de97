from .lag import Lag, Status, Waiting, lags, status, waiting_events, waiting_subjects
from .subscribers import failed_events, find_subscriber, subscription
from .timelines import find_events, timeline

__all__ = [
    "Lag",
    "Status",
    "Waiting",
    "failed_events",
    "find_events",
    "find_subscriber",
    "lags",
    "status",
    "subscription",
    "timeline",
    "waiting_events",
    "waiting_subjects",
]
