"""Estimation: on a schedule once the grace period is over, or on demand."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.contracts.models import Contract
from apps.metering.estimation.gaps import fill_gaps
from apps.metering.models import Point
from apps.metering.queries.sites import sites_of
from apps.metering.store import grid
from apps.metering.store.buffer import DayBuffer
from apps.metering.store.tables import columns
from kestrel.core.periods import DAY, Period
from kestrel.core.refusals import NotFound
from kestrel.core.sql import run

# In days. A connection goes a year at a time, and a transaction holds only so many in all.
LONGEST_STEP = 366
DAYS_PER_TRANSACTION = 2000

# The contracts' days up to the horizon, for each EAN that is not known to be without gaps in them.
DUE = f"""
    SELECT * FROM (
        SELECT connection_id AS ean, min(coalesce(taken_over_on, starts_on)) AS start,
            max(least(ends_on, %(horizon)s)) AS until
        FROM {Contract._meta.db_table}
        WHERE status = 'signed' AND coalesce(taken_over_on, starts_on) < least(ends_on, %(horizon)s)
        GROUP BY connection_id
    ) AS supplied
    WHERE NOT EXISTS (
        SELECT FROM metering_point AS point
        WHERE point.ean = supplied.ean AND estimated_from <= start AND estimated_until >= until
    )
    LIMIT 20000
"""


class UnknownConnection(NotFound):
    pass


@transaction.atomic
def estimate_gaps(ean: str, *, period: Period, now: datetime) -> int:
    """Estimates the period's gaps that lie before now, without waiting for the grace period.

    Returns how many quarter-hours of it now hold such an estimate. What is held for staff stays so.
    """
    site = sites_of([ean]).get(ean)
    if site is None:
        raise UnknownConnection(f"{ean} is not a registered connection.")
    buffer = DayBuffer({ean: site.commodity}, estimating=True)
    years = period.cut_at(period.start + DAY * n for n in range(0, period.days, LONGEST_STEP))
    count = 0
    for year in years:
        count += fill_gaps(buffer, {ean: grid.slots_of(year)}, now=now)
        buffer.save(now=now)
    return count


def estimate_due_gaps(*, now: datetime) -> Iterator[int]:
    """Yields after each transaction how many EANs it took, so that the caller can stop there."""
    horizon = timezone.localdate(now) - timedelta(days=settings.KESTREL_ESTIMATE_AFTER_DAYS)
    while due := run(DUE, horizon=horizon):
        supplied = {ean: Period(start, until) for ean, start, until in due}
        while supplied:
            yield _estimate_some(supplied, now)


@transaction.atomic
def _estimate_some(supplied: dict[str, Period], now: datetime) -> int:
    """Takes one step for some EANs, and removes them from `supplied`."""
    taken, days = {}, 0
    done = _done(list(supplied)[:DAYS_PER_TRANSACTION])
    for ean in list(supplied)[:DAYS_PER_TRANSACTION]:
        taken[ean] = supplied.pop(ean)
        step = _next_step(taken[ean], *done.get(ean, (None, None)))
        if (days := days + (step.days if step else 1)) >= DAYS_PER_TRANSACTION:
            break
    buffer = DayBuffer(
        {ean: site.commodity for ean, site in sites_of(taken).items()}, estimating=True
    )
    done = _done(list(taken))  # again, now that no upload can move it
    steps = {ean: step for ean in taken if (step := _next_step(taken[ean], *done[ean]))}
    if steps:
        fill_gaps(buffer, {ean: grid.slots_of(step) for ean, step in steps.items()}, now=now)
        buffer.save(now=now)
        run(
            """
            UPDATE metering_point AS point SET estimated_from = start, estimated_until = until
            FROM unnest(%(eans)s::text[], %(starts)s::date[], %(ends)s::date[])
                AS new (ean, start, until)
            WHERE point.ean = new.ean
            """,
            **columns(
                "eans starts ends", [(ean, taken[ean].start, steps[ean].end) for ean in steps]
            ),
        )
    return len(taken)


def _done(eans: list[str]) -> dict[str, tuple[date | None, date | None]]:
    rows = Point.objects.filter(ean__in=eans).values_list(
        "ean", "estimated_from", "estimated_until"
    )
    return {ean: (start, until) for ean, start, until in rows}


def _next_step(supplied: Period, done_from: date | None, done_until: date | None) -> Period | None:
    start = supplied.start
    if done_from and done_until and done_from <= start:
        start = max(start, done_until)
    return supplied.within(start, start + DAY * LONGEST_STEP)
