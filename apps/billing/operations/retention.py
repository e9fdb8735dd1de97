"""Letting go of old readings, as far as no invoice waits for them."""

import logging
from collections.abc import Iterator
from datetime import date

from django.conf import settings

from apps.billing.cycle.drafts import OldCharges, Rules
from apps.billing.queries.accounts import accounts_of
from apps.billing.queries.history import in_batches
from apps.billing.queries.plans import plans_for
from apps.contracts.queries import contracts
from apps.metering import operations as metering
from apps.metering.queries import retention, stored_months
from kestrel.core.periods import add_months

logger = logging.getLogger(__name__)


def apply_retention(*, today: date) -> None:
    """Drops what an earlier call closed, and closes what has grown too old since.

    The time between the two lets a correction that came just before the closing be billed.
    """
    state, months = retention(), settings.KESTREL_KEEP_READINGS_MONTHS
    before = add_months(today.replace(day=1), -months) if months > 0 else date.min
    if not any(month < before for month in stored_months()):
        before = min(before, state.closed_before)
    elif (first := min(_needs(before, today), default=None)) and first[0] < before:
        logger.warning("Readings from %s on are kept: %s is not fully billed.", *first)
        before = first[0].replace(day=1)
    # What billing has come to need, or a longer retention keeps, is opened again.
    before = max(before, state.dropped_before)
    if before != state.closed_before:
        metering.close_readings(before=before)
    if state.pk:
        metering.drop_readings(before=min(before, state.closed_before))


def _needs(before: date, today: date) -> Iterator[tuple[date, str]]:
    """Days from which a contract's readings are needed: for a year that is not billed to its end,
    and for a change that a bill run has yet to deal with."""
    threshold = settings.KESTREL_CORRECTION_THRESHOLD
    rules = Rules(today=today, threshold=threshold, old_charges=OldCharges.WAIT)
    for batch in in_batches(contracts().filter(starts_on__lt=before)):
        accounts = accounts_of(batch)
        for plan in plans_for(batch, until=today, rules=rules):
            pk = plan.contract.pk
            account = accounts[pk]
            for period in account.year_periods(before):
                supplied, year = (
                    period.within(period.start, account.ends_on),
                    account.year(period.start),
                )
                if supplied and (year.billed_until < supplied.end or year.freed):
                    yield period.start, pk
            if plan.drafts or plan.holds or plan.changed_years:
                kept = {x.period: x.sums for each in account.years.values() for x in each.measured}
                for days, summed in plan.sums.items():
                    if summed.gap or kept.get(days) != summed.measured.sums:
                        yield days.start, pk
