"""The 15-minute grid. A slot is a quarter of an hour, numbered from the Unix epoch.

Local days are numbered from 1 January 2000, and have 92, 96 or 100 slots.
"""

from datetime import UTC, date, datetime, timedelta
from functools import cache, lru_cache
from typing import Any

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from kestrel.core.periods import DAY, Period, midnight

Integers = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

QUARTER = timedelta(minutes=15)
SLOTS_PER_HOUR = 4
SHORTEST_DAY, USUAL_DAY, LONGEST_DAY = 92, 96, 100
CALENDAR = Period(date(2000, 1, 1), date(2102, 1, 1))
EPOCH = datetime.fromtimestamp(0, UTC)


def slot_of(instant: datetime) -> int:
    """The slot in which the instant lies."""
    return (instant - EPOCH) // QUARTER


def nearest_boundary(instant: datetime) -> int:
    """The slot whose start is closest to the instant."""
    return slot_of(instant + QUARTER / 2)


@lru_cache(maxsize=4096)
def start_of(slot: int) -> datetime:
    return EPOCH + QUARTER * slot


def is_on_grid(instant: datetime) -> bool:
    return not (instant - EPOCH) % QUARTER


def slots_of(period: Period) -> range:
    return range(slot_of(period.starts_at), slot_of(period.ends_at))


@cache
def day_number(day: date) -> int:
    return (day - CALENDAR.start).days


@cache
def day_of(number: int) -> date:
    return CALENDAR.start + DAY * number


@cache
def day_starts() -> Integers:
    """The first slot of every day, by day number."""
    return np.array([int(midnight(day).timestamp()) // QUARTER.seconds for day in CALENDAR])


def days_of(slots: Integers) -> Integers:
    """The day number of each slot."""
    return day_starts().searchsorted(slots, side="right") - 1


def day_offsets(period: Period) -> Integers:
    """Where each day starts among the period's slots, and lastly where the period ends."""
    starts = day_starts()[day_number(period.start) : day_number(period.end) + 1]
    offsets: Integers = starts - starts[0]
    return offsets


def clock_of(slots: Integers) -> Integers:
    """The quarter of the day that the local clock shows for each slot, from 0 to 95."""
    days = days_of(slots)
    starts = day_starts()[days]
    quarters: Integers = slots - starts
    for position in np.flatnonzero(day_starts()[days + 1] - starts != USUAL_DAY):
        local = start_of(int(slots[position])).astimezone(timezone.get_default_timezone())
        quarters[position] = local.hour * SLOTS_PER_HOUR + local.minute // 15
    return quarters


def ranges(starts: Integers, lengths: Integers) -> Integers:
    """A range from each start, of its own length, all in one array."""
    before = np.cumsum(lengths) - lengths
    joined: Integers = np.repeat(starts - before, lengths) + np.arange(lengths.sum())
    return joined
