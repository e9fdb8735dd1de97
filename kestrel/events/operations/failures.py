"""What staff can do about failed events."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from kestrel.core import sql
from kestrel.core.refusals import Refusal
from kestrel.events.delivery import attempts
from kestrel.events.models import ParkedSubject, Skip


class NoReason(Refusal):
    pass


@transaction.atomic
def retry(failed: QuerySet[ParkedSubject], *, now: datetime) -> int:
    """At once, with a fresh set of attempts."""
    return _locked(failed).update(attempts=0, retry_at=now)


@transaction.atomic
def skip(failed: QuerySet[ParkedSubject], *, reason: str, by: str, now: datetime) -> int:
    """The subscriber goes without each of these events, and on with the ones behind it."""
    if not reason.strip():
        raise NoReason("Give the reason for skipping; it is kept with the event.")
    rows = list(_locked(failed).select_related("event", "lane__subscription"))
    for parked in rows:
        Skip.objects.create(
            subscriber=parked.lane.subscription.name,
            event_number=parked.event_id,
            subject=parked.subject,
            cloud_event=parked.event.envelope.as_json().decode(),
            error=parked.error,
            reason=reason.strip(),
            skipped_by=by,
            skipped_at=now,
        )
        attempts.advance(parked, past=[parked.event_id], now=now)
    return len(rows)


def _locked(failed: QuerySet[ParkedSubject]) -> QuerySet[ParkedSubject]:
    """Those that are still failing once their partitions stand still."""
    partitions = sorted(set(failed.values_list("lane_id", flat=True)))
    for partition in partitions:
        sql.lock(sql.Lock.PARTITION, partition)
    return ParkedSubject.objects.filter(pk__in=failed.values("pk"), lane__in=partitions).exclude(
        error=""
    )
