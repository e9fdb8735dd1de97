"""Rating for a figure that is shown: what would hold an invoice is filled in, and named."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from msgspec.structs import replace

from apps.billing.cycle.drafter import provisional_hold
from apps.billing.rating.lines import Rating
from apps.billing.rating.rate import rate
from apps.billing.rating.sums import Sums
from apps.billing.rating.terms import CannotRate, Terms
from kestrel.core.periods import Period


@dataclass(frozen=True)
class Caveat:
    """What would hold an invoice for these days, by the code of that hold."""

    code: str
    detail: str
    # It concerns earlier days of the settlement year, which count through netting and tax bands.
    is_earlier: bool = False


def estimate(
    terms: Terms, period: Period, usage: Mapping[Period, Sums]
) -> tuple[Rating, list[Caveat]]:
    """It refuses only where there is not one price or tax row to go by."""
    lacks: list[CannotRate] = []
    try:
        rating = rate(terms, period, usage)
    except CannotRate:
        filled_in, *but_for_one_series = _filled_in(terms)
        rating = rate(filled_in, period, usage)
        for each in but_for_one_series:
            try:
                rate(each, period, usage)
            except CannotRate as lack:
                lacks.append(lack)
    if hold := provisional_hold(rating):
        lacks.append(hold)
    return rating, [Caveat(each.code, str(each)) for each in lacks]


@lru_cache(maxsize=1024)
def _filled_in(terms: Terms) -> list[Terms]:
    """Rating stops at the first thing that it lacks, so each series is also tried alone."""
    filled_in, series = terms.for_estimates(), ("prices", "taxes", "grid_fees")
    return [filled_in, *(replace(filled_in, **{name: getattr(terms, name)}) for name in series)]
