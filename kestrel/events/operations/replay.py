"""Three ways to go over the past again. None publishes anything, so none sends mail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from django.db import connection, transaction
from django.db.models import QuerySet

from kestrel.core import sql
from kestrel.core.refusals import Conflict
from kestrel.events import queries
from kestrel.events.delivery.attempts import Failure
from kestrel.events.messages import Envelope
from kestrel.events.models import StoredEvent
from kestrel.events.monitoring import causes
from kestrel.events.operations.subscriptions import add_earlier_events
from kestrel.events.subscribing import Subscriber

SUBJECTS_AT_ONCE = 50


class NotReplayable(Conflict):
    pass


@dataclass
class DryRun:
    events: int = 0
    failures: list[Failure] = field(default_factory=list)


@transaction.atomic
def backfill(name: str) -> int:
    """Gives a subscriber the retained events from before it existed. Returns how many."""
    if not _handler(name).replayable:
        raise NotReplayable(f"{name} is not declared `replayable`, so it gets no old events.")
    return add_earlier_events(queries.subscription(name))


def rebuild(name: str) -> Iterator[int]:
    """Yields how many subjects each step did. Between steps, the subscriber goes on."""
    way = _handler(name).rebuild
    if way is None:
        raise NotReplayable(f"{name} declares no `rebuild`.")
    partitions = sorted(queries.subscription(name).lane_ids)
    subjects = iter(way.subjects())
    while some := list(islice(subjects, SUBJECTS_AT_ONCE)):
        with transaction.atomic(), causes.replaying():
            for partition in partitions:
                sql.lock(sql.Lock.PARTITION, partition)
            way.apply(some)
        yield len(some)


def dry_run(name: str, events: QuerySet[StoredEvent]) -> DryRun:
    """Each batch is rolled back by itself, so a later one does not see an earlier one's effect."""
    subscriber = _handler(name)
    if subscriber.outside:
        raise NotReplayable(f"{name} calls another system, and that cannot be rolled back.")
    events = events.filter(type__in=subscriber.types).order_by("pk")
    outcome, last = DryRun(), 0
    while batch := [row.envelope for row in events.filter(pk__gt=last)[: subscriber.batch_size]]:
        with transaction.atomic():
            outcome.failures += _failures(subscriber, batch)
            transaction.set_rollback(True)
        outcome.events += len(batch)
        last = batch[-1].number
    return outcome


def _failures(subscriber: Subscriber, batch: Sequence[Envelope]) -> list[Failure]:
    try:
        with transaction.atomic():
            subscriber.handle(batch)
            connection.check_constraints()
    except Exception as error:
        if len(batch) == 1:
            return [Failure(batch[0], error)]
        middle = len(batch) // 2
        return _failures(subscriber, batch[:middle]) + _failures(subscriber, batch[middle:])
    return []


def _handler(name: str) -> Subscriber:
    found = queries.find_subscriber(queries.subscription(name).name)
    if found is None:
        raise NotReplayable(f"This version of Kestrel has no handler for {name}.")
    return found
