from .destinations import Destination
from .failures import HeldDelivery, ParkedSubject, Skip
from .log import FeedEntry, SeenCloudEvent, StoredEvent
from .running import Heartbeat, PeriodicTask, Tally
from .subscriptions import Delivery, Lane, Receipt, Subscription

__all__ = [
    "Delivery",
    "Destination",
    "FeedEntry",
    "Heartbeat",
    "HeldDelivery",
    "Lane",
    "ParkedSubject",
    "PeriodicTask",
    "Receipt",
    "SeenCloudEvent",
    "Skip",
    "StoredEvent",
    "Subscription",
    "Tally",
]
