"""Deliveries take every interval of every contract. A request waits for that only if it is quick.

For a larger book the worker does it, a batch at a time, and requests get the last result.
"""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.billing.queries.history import in_batches
from apps.billing.reports.deliveries import add_deliveries
from apps.billing.reports.figures import Delivered
from apps.billing.reports.models import Calculation
from apps.billing.reports.tables import check_length
from apps.contracts import queries as contracts
from apps.contracts.models import Contract
from kestrel.core import notation
from kestrel.core.periods import Period
from kestrel.core.refusals import Conflict

# A settlement year is rated from its start, which on average lies this far before the period.
MONTHS_BEFORE = 6
FRESH_FOR = timedelta(hours=1)
KEPT_FOR = timedelta(days=7)
MOST_WAITING = 10


class StillCalculating(Conflict):
    pass


def delivered(period: Period, *, now: datetime) -> tuple[Delivered, list[str]]:
    """Up to and including yesterday, with what a reader should know about its age."""
    check_length(period)
    found: Delivered = {}
    if not (days := _past(period, now)):
        return found, []
    supplied = _supplied(days)
    count = supplied.count()
    if count * (len(days.months()) + MONTHS_BEFORE) > settings.KESTREL_REPORT_CONTRACT_MONTHS:
        return _from_the_worker(period, count, now)
    for batch in in_batches(supplied):
        add_deliveries(found, batch, days)
    return found, []


def _from_the_worker(period: Period, count: int, now: datetime) -> tuple[Delivered, list[str]]:
    same = Calculation.objects.filter(starts_on=period.start, ends_on=period.end)
    last = same.exclude(finished_at=None).order_by("pk").last()
    running = same.filter(finished_at=None).first()
    is_due = not (running or (last and last.finished_at and last.finished_at > now - FRESH_FOR))
    if is_due and Calculation.objects.filter(finished_at=None).count() < MOST_WAITING:
        running, _ = same.get_or_create(
            starts_on=period.start, ends_on=period.end, finished_at=None, defaults={"asked_at": now}
        )
    if last:
        note = f"The volumes and amounts were worked out at {notation.moment(last.asked_at)}."
        return last.figures, [note, *(["Newer ones are on their way."] if running else [])]
    if not running:
        raise StillCalculating(f"{MOST_WAITING} other periods are being worked out. Ask later.")
    raise StillCalculating(
        f"The worker is working this out, and has done {running.done:,} of {count:,} contracts."
        " Ask again in a while."
    )


@transaction.atomic
def calculate_a_batch(*, now: datetime) -> bool:
    """Of the calculation that has come least far. False when there was none."""
    waiting = Calculation.objects.filter(finished_at=None).order_by("done", "pk")
    if not (own := waiting.select_for_update(skip_locked=True).first()):
        return False
    days = _past(Period(own.starts_on, own.ends_on), own.asked_at)
    assert days
    if batch := next(in_batches(_supplied(days).filter(pk__gt=own.after)), None):
        add_deliveries(own.figures, batch, days)
        own.after, own.done = batch[-1].pk, own.done + len(batch)
    else:
        own.finished_at = now
        finished = Calculation.objects.exclude(finished_at=None)
        finished.filter(starts_on=own.starts_on, ends_on=own.ends_on).delete()
        finished.filter(finished_at__lt=now - KEPT_FOR).delete()
    own.save()
    return True


def _past(period: Period, now: datetime) -> Period | None:
    return period.within(period.start, timezone.localdate(now))


def _supplied(days: Period) -> QuerySet[Contract]:
    running = contracts.running_after(days.start)
    return contracts.contracts().filter(running, starts_on__lt=days.end)
