"""What staff can do about failed events."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet

from kestrel.core import sql
from kestrel.core.refusals import Conflict, Refusal
from kestrel.events import queries
from kestrel.events.delivery import attempts, bundles
from kestrel.events.models import (
    Bundle,
    HeldDelivery,
    ParkedSubject,
    Skip,
    StoredEvent,
    Subscription,
)

AT_ONCE = 1000
BUNDLES_AT_ONCE = 50


class NoReason(Refusal):
    pass


class NotFailing(Conflict):
    pass


@transaction.atomic
def retry(failed: QuerySet[ParkedSubject], *, now: datetime) -> int:
    """At once, with a fresh set of attempts."""
    return _locked(failed).update(attempts=0, retry_at=now)


@transaction.atomic
def skip(failed: QuerySet[ParkedSubject], *, reason: str, by: str, now: datetime) -> int:
    """The subscriber goes without each of these events, and on with the ones behind it."""
    decision = _decision(reason, by, now)
    rows = list(_locked(failed).select_related("event", "lane__subscription"))
    for parked in rows:
        _record(parked.lane.subscription.name, [parked.event], error=parked.error, **decision)
        attempts.advance(parked, past=[parked.event_id], now=now)
    return len(rows)


def skip_pending(
    subscription: Subscription,
    *,
    reason: str,
    by: str,
    now: datetime,
    before: datetime | None = None,
) -> int:
    """A failing or paused subscriber goes without all that waits for it, failed or not yet tried.

    It takes a batch at a time, so what is done stays done if it is broken off.
    """
    decision = _decision(reason, by, now)
    [lag] = queries.lags(now=now, only=subscription.name)
    if not (lag.trouble or lag.paused):
        raise NotFailing(f"{subscription} is not failing. To skip its events even so, pause it.")
    newest = StoredEvent.objects.aggregate(id=Max("pk", default=0))["id"]
    wanted = StoredEvent.objects.filter(pk__lte=newest)
    wanted = wanted.filter(published_at__lt=before) if before else wanted
    skipped = 0
    for partition in subscription.lane_ids:
        while events := _skip_some(partition, wanted, lag, decision):
            skipped += events
    return skipped


@transaction.atomic
def _skip_some(
    partition: int, wanted: QuerySet[StoredEvent], lag: queries.Lag, decision: dict[str, Any]
) -> int:
    sql.lock(sql.Lock.PARTITION, partition)
    held = HeldDelivery.objects.filter(event__in=wanted, parked__lane_id=partition)
    numbers = list(held.order_by("event_id").values_list("event_id", flat=True)[:AT_ONCE])
    numbers = numbers or _oldest_pending(partition, wanted)
    _record(lag.name, StoredEvent.objects.filter(pk__in=numbers), error=lag.trouble, **decision)
    bundles.remove(partition, numbers)
    for parked in ParkedSubject.objects.filter(
        pk__in=held.filter(event_id__in=numbers).values("parked")
    ):
        attempts.advance(parked, past=numbers, now=decision["skipped_at"])
    return len(numbers)


def _oldest_pending(partition: int, wanted: QuerySet[StoredEvent]) -> list[int]:
    following = Bundle.objects.filter(lane_id=partition).order_by("first_event_id")
    after = 0
    while some := list(following.filter(first_event_id__gt=after)[:BUNDLES_AT_ONCE]):
        events = wanted.filter(pk__in=[number for each in some for number in each.event_ids])
        if numbers := list(events.order_by("pk").values_list("pk", flat=True)):
            return numbers
        after = some[-1].first_event_id
    return []


def _decision(reason: str, by: str, now: datetime) -> dict[str, Any]:
    if not reason.strip():
        raise NoReason("Give the reason for skipping; it is kept with the event.")
    return {"reason": reason.strip(), "skipped_by": by, "skipped_at": now}


def _record(subscriber: str, events: Iterable[StoredEvent], **details: Any) -> None:
    Skip.objects.bulk_create(
        Skip(
            subscriber=subscriber,
            event_number=event.pk,
            subject=event.subject,
            cloud_event=event.envelope.as_json().decode(),
            **details,
        )
        for event in events
    )


def _locked(failed: QuerySet[ParkedSubject]) -> QuerySet[ParkedSubject]:
    """Those that are still failing once their partitions stand still."""
    partitions = sorted(set(failed.values_list("lane_id", flat=True)))
    for partition in partitions:
        sql.lock(sql.Lock.PARTITION, partition)
    return ParkedSubject.objects.filter(pk__in=failed.values("pk"), lane__in=partitions).exclude(
        error=""
    )
