"""Billing's costs of a customer's own days, with what they lack in the customer's words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.billing import queries as billing
from apps.contracts.models import Contract
from apps.portal import wording
from apps.portal.queries.freshness import lagging_since
from apps.portal.queries.supplies import Supply
from apps.portal.queries.usage import Point, Window, last_day_before
from apps.portal.sums import Integers
from kestrel.core.periods import DAY, Period


@dataclass(frozen=True)
class Cost:
    """With tax and VAT. `fixed` is what the same days would cost with no use at all."""

    total: Decimal
    fixed: Decimal
    caveats: Sequence[StrOrPromise] = ()
    points: Mapping[datetime, billing.CostPoint] = field(default_factory=dict)


def cost_of(supply: Supply, bounds: Sequence[datetime]) -> Cost | None:
    """With a point from each bound to the next. None when none of that time has a cost yet."""
    # Like the usage beside it, the cost waits for readings that have not been processed.
    processed = supply.usage_up_to or supply.so_far.starts_at
    read_until = processed if lagging_since([supply]) else None
    found = billing.costs(supply.contracts, bounds, today=supply.today, read_until=read_until)
    if found.until is None:
        return None
    caveats = [wording.caveat(each) for each in found.caveats]
    has_gap = any(each.code == "missing_readings" and not each.is_earlier for each in found.caveats)
    if found.until > processed and not has_gap:
        caveats.insert(0, _("Use after the last reading is estimated"))
    return Cost(found.total, found.fixed, caveats, found.points)


def cost_so_far(supply: Supply, window: Window) -> Cost | None:
    return cost_of(supply, [window.period.starts_at, window.period.ends_at])


def costs_per_point(
    supply: Supply, window: Window, points: Sequence[Point]
) -> dict[datetime, Decimal]:
    """By a point's start."""
    cost = cost_of(supply, [*(point.starts_at for point in points), window.period.ends_at])
    return {start: point.cost for start, point in cost.points.items()} if cost else {}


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
