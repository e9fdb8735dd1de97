"""Delivering in the caller's own thread, for commands and tests."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

from django.db import connection
from django.db.transaction import TransactionManagementError
from django.utils import timezone

from kestrel.events.delivery import partitions
from kestrel.events.delivery.batches import deliver_batch
from kestrel.events.queries import find_subscriber
from kestrel.events.subscribing import Subscriber


@dataclass
class Drained:
    handled: int = 0
    errors: list[Exception] = field(default_factory=list)


def drain(*, only: Collection[str] | None = None) -> Drained:
    """Returns when nothing is due: what is paused, dead or waiting for a retry stays.

    Workers may be running too; it waits for the batches that they have in hand.
    """
    if connection.in_atomic_block:
        raise TransactionManagementError("Drain after the commit, not inside a transaction.")
    drained = Drained()
    while subscribers := _with_work(only):
        attempts = list(filter(None, map(deliver_batch, subscribers)))
        for attempt in attempts:
            drained.handled += len(attempt.handled)
            drained.errors += [failure.error for failure in attempt.failures.values()]
            drained.errors += [attempt.outage] if attempt.outage else []
        if not attempts:
            time.sleep(0.02)
    return drained


def _with_work(only: Collection[str] | None) -> list[Subscriber]:
    busy = partitions.subscribers_with_work(now=timezone.now())
    return [
        subscriber
        for name in sorted(busy)
        if (only is None or name in only) and (subscriber := find_subscriber(name))
        if busy[name] <= subscriber.types
    ]
