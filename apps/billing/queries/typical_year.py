"""A year that has not happened yet: its usage and market prices, quarter-hour by quarter-hour.

The past is laid on it in turns of 52 weeks, which keeps weekdays and seasons in their places, and
keeps a home's own usage beside the market prices that it met.
"""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.billing.cycle.forecast import TYPICAL_GAS_PRICE, TYPICAL_MARKET_PRICE
from apps.billing.market.queries import MarketPrices, market_prices
from apps.metering.queries import Direction, apportion, shape_of, slots_of
from kestrel.core.periods import DAY, Period

Integers = NDArray[np.signedinteger[Any]]
Weights = NDArray[np.float64]

QUARTERS_A_DAY = 96
TURN = 364 * QUARTERS_A_DAY
# Less than this says too little about a year.
FEWEST_DAYS = 28
# In full sun, a home with panels takes only this share of its use from the grid.
LEFT_IN_FULL_SUN = 0.2


@dataclass(frozen=True)
class OwnYear:
    """Up to a year of one home's meter, in Wh or litres per quarter-hour. NaN is unknown."""

    commodity: str
    period: Period
    imported: Weights
    exported: Weights

    @property
    def known_days(self) -> int:
        return round(float(np.isfinite(self.imported).mean()) * self.period.days)

    @property
    def is_enough(self) -> bool:
        return self.known_days >= FEWEST_DAYS

    def yearly(self, direction: Direction) -> int:
        """What it comes to in the whole year that ends with it."""
        year = Period(self.period.end - 365 * DAY, self.period.end)
        return round(float(self._filled(direction, _slots(year)).sum()))

    def weights(self, direction: Direction, slots: Integers) -> Weights:
        last_turn = np.arange(-TURN, 0) + slots_of(self.period).stop
        filled = self._filled(direction, last_turn)
        weights: Weights = filled[(slots - last_turn[0]) % TURN]
        return weights

    def _filled(self, direction: Direction, slots: Integers) -> Weights:
        """What is unknown follows the usual shape, at the level of what is known."""
        own = self.exported if direction == Direction.EXPORT else self.imported
        at = slots - slots_of(self.period).start
        values = np.where(at >= 0, own[at.clip(0)], np.nan)
        known, usual = np.isfinite(values), shape_of(self.commodity, direction)(slots)
        level = values[known].sum() / (usual[known].sum() or np.inf)
        return np.where(known, values, usual * level)


def volumes(
    commodity: str, period: Period, *, use: int, export: int, own: OwnYear | None = None
) -> tuple[Integers, Integers]:
    """Import and export that add up to these totals exactly."""
    slots = _slots(period)
    taken, fed = (
        own.weights(direction, slots) if own else shape_of(commodity, direction)(slots)
        for direction in (Direction.IMPORT, Direction.EXPORT)
    )
    if export and not own:
        taken = taken * np.maximum(1 - 3 * fed / fed.max(), LEFT_IN_FULL_SUN)
    return apportion(use, taken), apportion(export, fed)


class PastPrices:
    """Reads market prices as `market_prices` does, but gives those of the last 52 weeks."""

    def __init__(self, today: date) -> None:
        self.past = Period(today - 364 * DAY, today)
        # How many of those days have prices; None while no product has asked for any.
        self.known_days: int | None = None

    def __call__(self, period: Period, **which: Any) -> MarketPrices:
        found = market_prices(self.past, **which)
        known = ~found.missing
        self.known_days = round(float(known.mean()) * self.past.days)
        # A price that is missing is the mean of its time of day.
        time_of_day = np.arange(len(known)) % QUARTERS_A_DAY
        counts = np.bincount(time_of_day, known)
        means = np.bincount(time_of_day, found.values * known) / counts.clip(1)
        typical = TYPICAL_GAS_PRICE if which.get("gas") else TYPICAL_MARKET_PRICE
        usual = np.where(counts, means, typical).astype(np.int64)
        values = np.where(known, found.values, usual[time_of_day])
        at = ((_slots(period) - slots_of(self.past).start) % TURN).clip(max=len(values) - 1)
        return replace(found, period=period, values=values[at], missing=np.zeros(len(at), np.bool_))


def _slots(period: Period) -> Integers:
    slots = slots_of(period)
    return np.arange(slots.start, slots.stop)
