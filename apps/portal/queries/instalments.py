"""Whether the instalment is on track, and how far the customer may change it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from apps.billing.queries import Advice, CannotRate, instalment_advice
from apps.portal.queries.supplies import Supply

# On track while the settlement is expected within this share of the year's cost, or these euros.
MARGIN, LEAST_MARGIN = Decimal("0.05"), Decimal(25)


@dataclass(frozen=True)
class Outlook:
    advice: Advice

    @property
    def paid_in_all(self) -> Decimal:
        return self.advice.expected_cost - self.advice.expected_settlement

    @property
    def verdict(self) -> str:
        shortfall = self.advice.expected_settlement
        if abs(shortfall) <= max(self.advice.expected_cost * MARGIN, LEAST_MARGIN):
            return "on_track"
        return "low" if shortfall > 0 else "high"

    @property
    def least(self) -> int:
        return self.advice.limits[0]

    @property
    def most(self) -> int:
        return self.advice.limits[1]


def coming_instalment(outlooks: Iterable[Outlook]) -> tuple[date, Decimal] | None:
    """The first day on which instalments are invoiced, and what they add up to."""
    coming = [
        (each.advice.to_come[0], each.advice.instalment)
        for each in outlooks
        if each.advice.to_come and each.advice.instalment
    ]
    if not coming:
        return None
    first, _ = min(coming)
    return first, sum((amount for day, amount in coming if day == first), Decimal())


def outlook_of(supply: Supply) -> Outlook | None:
    """None unless a running contract is settled yearly and can be rated."""
    if not supply.is_current:
        return None
    try:
        advice = instalment_advice(supply.contract, today=supply.today)
    except CannotRate:
        return None
    return Outlook(advice) if advice else None
