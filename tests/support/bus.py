"""Delivering events in a test. No worker runs unless the test starts one."""

import pytest
from django.utils import timezone

from kestrel.events import operations
from kestrel.events.bus import subscriber
from kestrel.events.models import StoredEvent
from kestrel.events.subscribing import SUBSCRIBERS


def drain(*only):
    """Delivers what is due, to all subscribers or the named ones. Raises what a handler raised."""
    drained = operations.drain(only=only or None)
    if drained.errors:
        raise drained.errors[0]
    return drained.handled


def published(kind):
    """Every event of this class so far, oldest first."""
    rows = StoredEvent.objects.filter(type=kind.type_name).order_by("pk")
    return [row.envelope.open() for row in rows]


@pytest.fixture
def subscribe(db):
    """Adds a subscriber for this test: `subscribe("name", handler, to=[...])`.

    With `using=outside_subscriber` or `using=handles` it takes that decorator's arguments.
    """
    before = dict(SUBSCRIBERS)

    def add(name, handler, *, using=subscriber, **options):
        using(name, **options)(handler)
        operations.register_subscribers(now=timezone.now())

    yield add
    SUBSCRIBERS.clear()
    SUBSCRIBERS.update(before)
