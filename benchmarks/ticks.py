"""An event and a subscriber that do nothing, so that only the bus takes time."""

import sys
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from benchmarks.harness import seconds_of
from kestrel.events.bus import Event, publish, subscriber
from kestrel.events.operations import drain, register_subscribers

PER_TRANSACTION = 1000
SUBJECTS = 10_000
POISONED = "poisoned"


class ClockTicked(Event):
    clock: str
    tick: int

    @property
    def subject(self) -> str:
        return self.clock


def subscribe() -> None:
    @subscriber("benchmark.ticks", to=[ClockTicked])
    def hear(events: Sequence[ClockTicked]) -> None:
        if any(event.clock == POISONED for event in events):
            raise ValueError("This event is bad on purpose.")

    register_subscribers(now=timezone.now())


def publish_ticks(count: int, clock: str | None = None) -> None:
    """Over many subjects, unless one is given."""
    for first in range(0, count, PER_TRANSACTION):
        ticks = range(first, min(first + PER_TRANSACTION, count))
        with transaction.atomic():
            publish(*(ClockTicked(clock=clock or str(n % SUBJECTS), tick=n) for n in ticks))


def events_per_second(count: int) -> float:
    """Published and delivered, in one process."""

    def work() -> None:
        publish_ticks(count)
        if (handled := drain().handled) != count:
            sys.exit(f"{handled:,} of {count:,} events were handled.")

    return count / seconds_of(work)
