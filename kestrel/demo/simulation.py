"""Made-up weather, and the usage and market prices that follow from it.

A day's figures depend only on the day and the meter, so a demo carries on where it stopped.
"""

import math
from dataclasses import dataclass
from datetime import date
from functools import cache

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from apps.metering.queries import Direction, slots_of, start_of
from kestrel.core.periods import Period
from kestrel.demo.households import Meter

Curve = NDArray[np.float64]
Volumes = NDArray[np.int64]

LATITUDE = math.radians(52)
SOLAR_NOON_UTC = 11.65


@dataclass(frozen=True)
class Day:
    hour: Curve
    """The time on the clock at each quarter of an hour."""
    sun: Curve
    """As a share of a panel's peak."""
    winter: float
    """1 in mid-January, -1 in mid-July."""
    heating: float
    """1 on an average day."""
    wind: float

    def around(self, hour: float, width: float) -> Curve:
        return np.exp(-(((self.hour - hour) / width) ** 2))


@cache
def _day(day: date) -> Day:
    chance = np.random.default_rng(day.toordinal())
    quarters = [timezone.localtime(start_of(slot)) for slot in slots_of(Period.day(day))]
    year = 2 * math.pi * day.timetuple().tm_yday / 365
    tilt = math.radians(-23.4) * math.cos(year + 0.17)
    utc = np.array([each.timestamp() / 3600 % 24 for each in quarters])
    height = math.sin(LATITUDE) * math.sin(tilt) + math.cos(LATITUDE) * math.cos(tilt) * np.cos(
        (utc - SOLAR_NOON_UTC) * math.pi / 12
    )
    clear = chance.uniform(0.2, 0.85) * chance.uniform(0.8, 1.1, len(quarters))
    winter = math.cos(year - 0.26)
    return Day(
        hour=np.array([each.hour + each.minute / 60 for each in quarters]),
        sun=height.clip(0) * clear,
        winter=winter,
        heating=max(0, 0.95 + 1.1 * winter + chance.normal(0, 0.2)),
        wind=chance.uniform(-1, 1),
    )


def usage(meter: Meter, on: date) -> dict[Direction, Volumes]:
    """Wh, or litres of gas, for each quarter of an hour, by direction."""
    day, chance = _day(on), np.random.default_rng([meter.number, on.toordinal()])
    average = meter.yearly_use * 1000 / 365 / 96
    morning = day.around(9 if on.weekday() >= 5 else 7.25, 1.2)
    noise = chance.gamma(8, 1 / 8, len(day.hour))
    if meter.gas:
        shape = 0.15 + 2.5 * morning + day.around(13, 3) + 2 * day.around(19, 2.5)
        return {
            Direction.IMPORT: _whole(
                average * (0.15 + 0.85 * day.heating) * shape / shape.mean() * noise
            )
        }
    shape = 0.5 + 0.8 * morning + 0.5 * day.around(13, 3) + 1.7 * day.around(19, 2.2)
    used = average * (1 + 0.2 * day.winter) * shape / shape.mean() * noise
    if meter.car and on.weekday() in (0, 3, 5):
        used += 900 * ((day.hour >= 1) & (day.hour < 4.5))
    if not meter.peak_watts:
        return {Direction.IMPORT: _whole(used)}
    net = used - meter.peak_watts / 4 * day.sun
    return {Direction.IMPORT: _whole(net), Direction.EXPORT: _whole(-net)}


def market_prices(on: date) -> Volumes:
    """Cents per MWh. A sunny, windy noon goes below zero."""
    day = _day(on)
    peaks = 35 * day.around(8, 1.5) + 65 * day.around(19, 2)
    euros: Curve = 90 + 10 * day.winter - 25 * day.wind + peaks - 140 * day.sun
    return np.rint(euros * 100).astype(np.int64)


def gas_price(on: date) -> int:
    """Hundredths of a cent per m³: dearer in winter, and when there is no wind."""
    day = _day(on)
    return round(3400 + 500 * day.winter - 300 * day.wind)


def _whole(volumes: Curve) -> Volumes:
    return np.rint(np.maximum(volumes, 0)).astype(np.int64)
