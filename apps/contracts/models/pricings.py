"""What products and contracts must know of a pricing. Billing has the classes, which also rate."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django_stubs_ext import StrOrPromise

from kestrel.core.registry import Registry

from .connections import Commodity

# The rate of the times that no window holds.
OTHER = "other"
# An amount that has no column is in a price's `rates`, and goes by its name there after this.
NAMED = "rates."
# Those that a charge takes. Any price may have them.
CHARGE_AMOUNTS: Registry[None] = Registry("amount")


@dataclass(frozen=True, kw_only=True)
class PricingRules:
    name: str
    label: StrOrPromise
    commodities: Collection[Commodity]
    # The amounts of a price that it needs. Those of other pricings stay empty.
    rates: Collection[str]
    # Such prices need quarter-hour data and the customer's own choice, and have no exit fee.
    follows_market: bool
    has_off_peak: bool
    # Its products have windows, and their prices a rate for each.
    has_windows: bool = False

    @property
    def needs_intervals(self) -> bool:
        """It matters when energy is used, so signing implies consent to quarter-hour data."""
        return self.follows_market or self.has_windows

    def amounts_needed(self, windows: Iterable[str]) -> list[str]:
        named = [*windows, OTHER] if self.has_windows else []
        return [*self.rates, *(NAMED + name for name in named)]


PRICINGS: Registry[PricingRules] = Registry("pricing")


def pricing_choices() -> list[tuple[str, StrOrPromise]]:
    return [(name, pricing.label) for name, pricing in PRICINGS.items()]


def pricings_that_need_intervals() -> list[str]:
    return [name for name, pricing in PRICINGS.items() if pricing.needs_intervals]
