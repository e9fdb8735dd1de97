"""The Dutch off-peak calendar: nights, weekends and seven holidays."""

from datetime import date, time
from functools import cache, lru_cache

import numpy as np
from dateutil.easter import easter

from apps.metering.store import grid
from apps.metering.store.grid import Integers, Mask
from kestrel.core.periods import DAY, Period

USUAL_START = time(23)
END = time(7)


def _holidays(year: int) -> list[date]:
    """Not the public holidays: Good Friday and Liberation Day are normal days to a meter."""
    royal_day = date(year, 4, 27 if year >= 2014 else 30)
    after_easter = [easter(year) + DAY * days for days in (1, 39, 50)]
    return [date(year, 1, 1), royal_day, *after_easter, date(year, 12, 25), date(year, 12, 26)]


@cache
def days_off() -> Mask:
    """By day number, whether the whole day is off-peak."""
    first, end = grid.CALENDAR.start, grid.CALENDAR.end
    holidays = [day for year in range(first.year, end.year) for day in _holidays(year)]
    days = np.arange(np.datetime64(first), np.datetime64(end))
    return ~np.asarray(np.is_busday(days, holidays=holidays))


def is_off_peak(slots: Integers, off_peak_from: time) -> Mask:
    minutes = grid.clock_of(slots) * 15
    evening = minutes >= off_peak_from.hour * 60 + off_peak_from.minute
    mask: Mask = evening | (minutes < END.hour * 60) | days_off()[grid.days_of(slots)]
    return mask


@lru_cache(maxsize=256)
def off_peak_mask(period: Period, off_peak_from: time = USUAL_START) -> Mask:
    """For each slot of the period, whether it is off-peak. The array is shared, so read-only."""
    slots = grid.slots_of(period)
    mask = is_off_peak(np.arange(slots.start, slots.stop), off_peak_from)
    mask.flags.writeable = False
    return mask
