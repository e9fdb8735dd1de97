"""What usage costs, by billing's own rating. A gap counts as no use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

import numpy as np

from apps.billing.queries import CannotRate, Estimator
from apps.contracts.models import Contract
from apps.portal.queries.supplies import Supply
from apps.portal.queries.usage import Point, Window, last_day_before
from apps.portal.sums import Integers
from kestrel.core.periods import DAY, Period


@dataclass(frozen=True)
class Cost:
    """With tax and VAT. `fixed` is what the same days would cost with no use at all."""

    total: Decimal
    fixed: Decimal


@dataclass(frozen=True)
class Stretch:
    """The days of a window that lie in one contract and have figures."""

    contract: Contract
    days: Period
    first_slot: int
    amounts: Integers


def stretches(supply: Supply, window: Window) -> Iterator[Stretch]:
    if not window.up_to:
        return
    for contract, days in supply.days_in(window.period):
        if known := days.within(days.start, last_day_before(window.up_to) + DAY):
            slots = slice(window.slot_of(known.starts_at), window.slot_of(known.ends_at))
            amounts = window.intervals.amounts[:, slots] * window.counted[slots]
            yield Stretch(contract, known, slots.start, amounts)


def cost_so_far(supply: Supply, window: Window) -> Cost | None:
    """None when there is nothing to rate, or when prices are missing."""
    rated = _with_estimators(supply, window)
    if not rated:
        return None
    return Cost(
        total=sum((by.rate(*each.amounts).total for each, by in rated), Decimal()),
        fixed=sum((by.rate(*each.amounts * 0).total for each, by in rated), Decimal()),
    )


def costs_per_point(
    supply: Supply, window: Window, points: Sequence[Point]
) -> dict[datetime, Decimal]:
    """By a point's start, what its use adds to the cost. So they add up, through netting too."""
    costs: dict[datetime, Decimal] = {}
    for stretch, estimator in _with_estimators(supply, window):
        so_far, length = np.zeros_like(stretch.amounts), stretch.amounts.shape[1]
        before = estimator.exact_total(*so_far)
        for point in points:
            start, end = (
                min(max(window.slot_of(at) - stretch.first_slot, 0), length)
                for at in (point.starts_at, point.ends_at)
            )
            if start < end and point.has_figures:
                so_far[:, start:end] = stretch.amounts[:, start:end]
                total = estimator.exact_total(*so_far)
                costs[point.starts_at] = costs.get(point.starts_at, Decimal()) + total - before
                before = total
    return costs


def _with_estimators(supply: Supply, window: Window) -> list[tuple[Stretch, Estimator]]:
    try:
        found = [(each, Estimator(each.contract, each.days)) for each in stretches(supply, window)]
    except CannotRate:
        return []
    return [] if any(estimator.lacks_market_prices for _, estimator in found) else found
