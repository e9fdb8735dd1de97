"""What the summaries should be, going by the reading store."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice

import numpy as np

from apps.metering import queries as metering
from apps.portal.sums import Integers, Intervals

# Bounds the memory of one read to some tens of megabytes.
MOST_DAYS_PER_READ = 4000

EanDay = tuple[str, date]


def intervals_of(*directions: metering.Series | metering.Days) -> Intervals:
    """Takes import and export, and lays their rows end to end."""
    qualities = np.stack([each.qualities.ravel() for each in directions])
    return Intervals(
        np.stack([each.values.ravel() for each in directions]),
        measured=qualities > metering.Quality.ESTIMATED,
        estimated=qualities == metering.Quality.ESTIMATED,
    )


@dataclass(frozen=True)
class Summaries:
    """In columns, with an entry per day."""

    days: Sequence[EanDay]
    # How many quarter-hours into the day its last measured interval ends, or 0.
    measured_for: Integers
    tallies: Integers
    # The same as `measured_for`, with a row for import and one for export.
    quarters: Sequence[Sequence[int]] = ()


def fresh_summaries(days: Iterable[EanDay]) -> Iterator[Summaries]:
    remaining = iter(days)
    while some := list(islice(remaining, MOST_DAYS_PER_READ)):
        imports, exports = metering.read_days(some)
        intervals, width = intervals_of(imports, exports), imports.values.shape[1]
        ends = np.arange(1, width + 1, dtype=np.int8)
        quarters = (intervals.measured.reshape(2, -1, width) * ends).max(axis=2)
        measured_for = quarters.max(axis=0)
        counted = (ends <= measured_for[:, np.newaxis]).ravel()
        sums = intervals.sums(starts=np.arange(len(some)) * width, counted=counted)
        yield Summaries(some, measured_for, sums, quarters.tolist())


def stored_days(eans: Sequence[str]) -> list[EanDay]:
    """Every day from each EAN's first interval to its last, as far as readings are kept."""
    extents, first = metering.extents(eans).items(), metering.readings_kept_from()
    return sorted({(ean, day) for (ean, _), each in extents for day in each.period if day >= first})
