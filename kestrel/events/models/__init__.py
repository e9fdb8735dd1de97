from .destinations import Destination
from .failures import HeldDelivery, ParkedSubject, Skip
from .log import FeedEntry, SeenCloudEvent, StoredEvent
from .running import Heartbeat, Increment, PeriodicTask, Tally
from .subscriptions import Bundle, Delivery, Lane, Partition, Receipt, Subscription

__all__ = [
    "Bundle",
    "Delivery",
    "Destination",
    "FeedEntry",
    "Heartbeat",
    "HeldDelivery",
    "Increment",
    "Lane",
    "ParkedSubject",
    "Partition",
    "PeriodicTask",
    "Receipt",
    "SeenCloudEvent",
    "Skip",
    "StoredEvent",
    "Subscription",
    "Tally",
]
