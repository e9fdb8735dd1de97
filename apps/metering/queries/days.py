"""Single days of many connections, for a subscriber that redoes the days that events name."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from numpy.typing import NDArray

from apps.metering.models import Channel
from apps.metering.store import codes, grid, tables
from apps.metering.store.channels import Direction, channel_of, direction_of, ean_of
from apps.metering.store.grid import Integers
from kestrel.core.periods import DAY, Period


@dataclass(frozen=True, slots=True)
class Days:
    """A row per day asked, with 100 columns; those past the day's own length are missing."""

    values: Integers  # Wh or litres as int32; 0 where missing
    qualities: NDArray[np.uint8]  # of `Quality`


def read_days(days: Sequence[tuple[str, date]]) -> tuple[Days, Days]:
    """The import and the export of each (EAN, day), in one statement."""
    keys = [
        (channel_of(ean, direction), grid.day_number(day))
        for direction in Direction
        for ean, day in days
    ]
    stored = tables.read_days(keys, with_stamps=False).by_day()
    values, qualities, half = stored.values, codes.qualities_of(stored.codes), len(days)
    return Days(values[:half], qualities[:half]), Days(values[half:], qualities[half:])


@dataclass(frozen=True, slots=True)
class Extent:
    """From a channel's first interval to its last."""

    version: int
    starts_at: datetime
    ends_at: datetime
    measured_until: datetime | None  # estimates aside

    @property
    def period(self) -> Period:
        slots = np.array([grid.slot_of(self.starts_at), grid.slot_of(self.ends_at) - 1])
        first, last = map(grid.day_of, grid.days_of(slots).tolist())
        return Period(first, last + DAY)


def extents(eans: Sequence[str]) -> dict[tuple[str, Direction], Extent]:
    """For those of the EANs' channels that have intervals."""
    channels = tables.read_channels([channel_of(ean, each) for ean in eans for each in Direction])
    return {
        (ean_of(id), direction_of(id)): Extent(
            each.version,
            grid.start_of(each.first_slot),
            grid.start_of(each.end_slot),
            grid.start_of(each.measured_end_slot) if each.measured_end_slot else None,
        )
        for id, each in channels.items()
        if each.first_slot and each.end_slot
    }


def metered_eans() -> list[str]:
    """Every EAN that has intervals, in order."""
    channels = Channel.objects.exclude(first_slot=None).order_by("point_id")
    return list(channels.values_list("point_id", flat=True).distinct())
