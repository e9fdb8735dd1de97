"""Meter readings by hand: who may send one, who is asked for one, and what one will cost."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.billing.queries import CannotRate, Estimator
from apps.contracts.models import Contract
from apps.metering import queries as metering
from apps.metering.queries import Direction, Occasion
from apps.metering.queries.reading_days import AFTER
from kestrel.core import notation
from kestrel.core.periods import DAY, Period

# A move can be announced this long afterwards, and its readings with it.
OPEN_AFTER_MOVING = timedelta(days=90)


def wanted_from(customer_id: str, *, today: date) -> list[metering.WantedReading]:
    return [
        each
        for each in metering.wanted_readings(customer_id, today=today, days_back=OPEN_AFTER_MOVING)
        if each.day >= today - AFTER or each.occasion in (Occasion.LEAVING, Occasion.MOVING_IN)
    ]


def contract_to_read(customer_id: str, ean: str, *, today: date) -> Contract | None:
    """Today's, also while a move only reserves it; or the last, if it ended on a hand reading."""
    own = Contract.of_any_status.filter(
        customer=customer_id,
        connection=ean,
        starts_on__lte=today,
        status__in=[Contract.Status.SIGNED, Contract.Status.RESERVED],
    )
    last = own.order_by("starts_on").last()
    if not last or not last.ends_on or today < last.ends_on:
        return last
    is_wanted = any(each.ean == ean for each in wanted_from(customer_id, today=today))
    by_hand = is_wanted or metering.Occupancy([last]).readings().exists()
    return last if by_hand and today <= last.ends_on + OPEN_AFTER_MOVING else None


def what_it_means(assessment: metering.Assessment) -> list[str]:
    """The use and the euros that a reading implies, and what is odd about it, as sentences."""
    if assessment.is_known:
        return [_("We have that reading already.")]
    said = [str(use) for use in assessment.uses]
    if not said and not assessment.remarks:
        return [_("Use is counted from this reading on, so check it well.")]
    if said and (cost := _cost(assessment.reading.ean, assessment.uses)) is not None:
        text = _("That costs about %(amount)s with tax and VAT, besides the fixed costs.")
        if cost < 0:
            text = _("That earns about %(amount)s, besides the fixed costs.")
        said.append(text % {"amount": notation.euros(abs(cost))})
    return said + assessment.remarks


def _cost(ean: str, uses: Sequence[metering.Use]) -> Decimal | None:
    """By billing's rating of those days alone. None without a contract, or without prices."""
    ends = [int(slot) for use in uses for slot in use.slots[[0, -1]]]
    first, last = (timezone.localdate(metering.start_of(each)) for each in (min(ends), max(ends)))
    days = Period(first, last + DAY)
    slots = metering.slots_of(days)
    volumes = np.zeros((len(Direction), len(slots)), np.int64)
    for use in uses:
        volumes[list(Direction).index(use.direction), use.slots - slots.start] = use.spread()
    costs = []
    for contract in Contract.objects.filter(connection=ean):
        if own := days.within(contract.starts_on, contract.ends_on):
            part = volumes[:, np.array(metering.slots_of(own)) - slots.start]
            try:
                estimator = Estimator(contract, own)
                costs.append(estimator.exact_total(*part) - estimator.exact_total(*part * 0))
            except CannotRate:
                return None
            if estimator.lacks_market_prices:
                return None
    return sum(costs, Decimal()) if costs else None
