"""Times with a rate of their own: which quarter-hours those are, and how to say when."""

from collections.abc import Callable, Sequence
from datetime import date, time, timedelta
from functools import lru_cache
from itertools import groupby

import numpy as np
from django.utils import timezone
from django.utils.dates import MONTHS, WEEKDAYS
from django.utils.translation import gettext as _
from msgspec import Struct
from numpy.typing import NDArray

from apps.contracts.models import OTHER
from kestrel.core.periods import Period

QUARTER = timedelta(minutes=15)
USUAL_DAY = np.arange(96)


class Window(Struct, frozen=True, omit_defaults=True, cache_hash=True):
    """Without weekdays or months it has them all. Equal times are the whole day."""

    name: str
    opens_at: time
    closes_at: time
    weekdays: tuple[int, ...] = ()
    months: tuple[int, ...] = ()

    def holds(self, day: date, clock: NDArray[np.integer]) -> NDArray[np.bool_]:
        """The clock is in quarters since 00:00."""
        first, end = _quarter(self.opens_at), _quarter(self.closes_at)
        is_its_day = (not self.weekdays or day.isoweekday() in self.weekdays) and (
            not self.months or day.month in self.months
        )
        return ((clock - first) % 96 < ((end - first) % 96 or 96)) & is_its_day

    def __str__(self) -> str:
        closes_at = "24:00" if self.closes_at == time() else f"{self.closes_at:%H:%M}"
        said = [
            f"{self.opens_at:%H:%M}\N{EN DASH}{closes_at}",
            _in_runs(self.weekdays, lambda weekday: WEEKDAYS[weekday - 1]),
            _in_runs(self.months, MONTHS.__getitem__),
        ]
        return ", ".join(filter(None, said))


def names_of(windows: Sequence[Window]) -> list[str]:
    """By place. The last is that of the times outside them."""
    return [*(window.name for window in windows), OTHER] if windows else []


def window_label(name: str) -> str:
    return _("other times") if name == OTHER else name


@lru_cache(maxsize=1024)
def places_in(period: Period, windows: tuple[Window, ...]) -> NDArray[np.int16]:
    """For each quarter-hour, the place of its window. The array is shared, so read-only."""
    places = np.concatenate([_places_on(day, windows) for day in period])
    places.flags.writeable = False
    return places


@lru_cache(maxsize=4096)
def _places_on(day: date, windows: tuple[Window, ...]) -> NDArray[np.int16]:
    starts_at, clock = Period.day(day).starts_at, USUAL_DAY
    if (count := (Period.day(day).ends_at - starts_at) // QUARTER) != len(clock):
        starts = [timezone.localtime(starts_at + QUARTER * number) for number in range(count)]
        clock = np.array([_quarter(start.time()) for start in starts])
    held = [*(window.holds(day, clock) for window in windows), np.ones(count, np.bool_)]
    places: NDArray[np.int16] = np.argmax(held, axis=0).astype(np.int16)
    return places


def _quarter(clock: time) -> int:
    return clock.hour * 4 + clock.minute // 15


def _in_runs(numbers: Sequence[int], name: Callable[[int], object]) -> str:
    runs = [[n for _at, n in run] for _k, run in groupby(enumerate(numbers), lambda x: x[1] - x[0])]
    ends = [dict.fromkeys([run[0], run[-1]]) for run in runs]
    return ", ".join("\N{EN DASH}".join(str(name(number)) for number in each) for each in ends)
