from kestrel.events.subscribing import SUBSCRIBERS, Subscriber


def find_subscriber(name: str) -> Subscriber | None:
    """None when this code has no handler for it."""
    return SUBSCRIBERS.get(name)
