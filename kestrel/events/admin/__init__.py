from . import destinations, events, failures, subscribers

__all__ = ["destinations", "events", "failures", "subscribers"]
