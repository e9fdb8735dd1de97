"""What products and contracts must know of a pricing. Billing has the classes, which also rate."""

from collections.abc import Collection
from dataclasses import dataclass

from django_stubs_ext import StrOrPromise

from .connections import Commodity


@dataclass(frozen=True, kw_only=True)
class PricingRules:
    name: str
    label: StrOrPromise
    commodities: Collection[Commodity]
    # The fields of a price that it needs. Those of other pricings stay empty.
    rates: Collection[str]
    # Such prices need quarter-hour data and the customer's own choice, and have no exit fee.
    follows_market: bool
    has_off_peak: bool


PRICINGS: dict[str, PricingRules] = {}


def pricing_choices() -> list[tuple[str, StrOrPromise]]:
    return [(name, pricing.label) for name, pricing in PRICINGS.items()]


def pricings_that_follow_the_market() -> list[str]:
    return [name for name, pricing in PRICINGS.items() if pricing.follows_market]
