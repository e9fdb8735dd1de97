"""How a total is spread over its slots when nothing finer is known.

The shapes are plain models of a Dutch home, not the grid operators' published profiles.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from apps.contracts.models import Commodity
from apps.metering.store import grid
from apps.metering.store.channels import Direction
from apps.metering.store.grid import Integers

Weights = NDArray[np.float64]
Shape = Callable[[Integers], Weights]

DAYS_PER_YEAR = 365.2425
LATITUDE, LONGITUDE = np.radians(52.1), 5.2

# Relative use by hour of the local clock; straight lines in between.
HOUSEHOLD_HOURS = {0: 0.8, 3: 0.55, 5: 0.55, 8: 1.0, 15: 1.0, 18: 1.6, 21: 1.4, 24: 0.8}
HEATING_HOURS = {0: 0.3, 4: 0.3, 7: 1.7, 10: 1.2, 15: 1.0, 18: 1.6, 21: 1.2, 24: 0.3}


def household(slots: Integers) -> Weights:
    return _by_hour(slots, HOUSEHOLD_HOURS) * (1 + 0.2 * _winter(slots, peak_on=0))


def heating(slots: Integers) -> Weights:
    """Coldest in late January; in summer only cooking and hot water are left."""
    season: Weights = 0.15 + np.maximum(0, 0.6 + _winter(slots, peak_on=22))
    return _by_hour(slots, HEATING_HOURS) * season


def sunshine(slots: Integers) -> Weights:
    """By the sun's height; the power stands for winter's clouds and the home's own use."""
    declination = np.radians(-23.44) * _winter(slots, peak_on=-10)
    hour_angle = 2 * np.pi * ((slots % grid.USUAL_DAY + 0.5) / grid.USUAL_DAY + LONGITUDE / 360)
    height = np.sin(LATITUDE) * np.sin(declination)
    height -= np.cos(LATITUDE) * np.cos(declination) * np.cos(hour_angle)
    weights: Weights = np.maximum(height, 0) ** 1.5
    return weights


def shape_of(commodity: str, direction: Direction) -> Shape:
    if commodity == Commodity.GAS:
        return heating
    return sunshine if direction == Direction.EXPORT else household


def apportion(total: int, weights: Weights) -> Integers:
    """Whole numbers in proportion to the weights, or equal without any, that add to the total."""
    running = np.cumsum(weights if weights.any() else np.ones(len(weights)))
    return steps_of(running / running[-1] * total)


def steps_of(running: Weights) -> Integers:
    """Whole amounts from a running total, which unlike rounding each one loses nothing."""
    return np.asarray(np.diff(np.rint(running), prepend=0), np.int64)


def _by_hour(slots: Integers, hours: dict[int, float]) -> Weights:
    clock = (grid.clock_of(slots) + 0.5) / grid.SLOTS_PER_HOUR
    return np.interp(clock, list(hours), list(hours.values()))


def _winter(slots: Integers, *, peak_on: int) -> Weights:
    """1 on that day of the year, and -1 half a year later."""
    wave: Weights = np.cos(2 * np.pi * (slots / grid.USUAL_DAY - peak_on) / DAYS_PER_YEAR)
    return wave
