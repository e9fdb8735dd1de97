"""What differs between two states of some days, as the world outside the store sees it."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from apps.metering.events import QUALITY_LETTERS, ReadingReceived
from apps.metering.store import grid
from apps.metering.store.channels import direction_of, ean_of
from apps.metering.store.codes import QUALITY, READS_AS, Quality
from apps.metering.store.grid import LONGEST_DAY
from apps.metering.store.packing import IntervalData
from apps.metering.store.tables import DayKey

LETTERS = np.frombuffer(QUALITY_LETTERS.encode(), np.uint8)
POSITIONS = np.arange(LONGEST_DAY, dtype=np.uint8)


class Change(Struct, frozen=True, order=True, gc=False):
    """One day of one channel, from its first changed slot to its last."""

    channel: int
    day: int
    start: int
    end: int
    measured_end: int  # 0 when it holds only estimates
    values: list[int]
    qualities: str

    def as_event(self, version: int) -> ReadingReceived:
        return ReadingReceived(
            ean=ean_of(self.channel),
            direction=direction_of(self.channel),
            version=version,
            day=grid.day_of(self.day),
            starts_at=grid.start_of(self.start),
            values=self.values,
            qualities=self.qualities,
        )


def changes_between(old: IntervalData, new: IntervalData, keys: Sequence[DayKey]) -> list[Change]:
    """In the order of channel and time."""
    changed = (old.values != new.values) | (READS_AS[old.codes] != READS_AS[new.codes])
    qualities = QUALITY[new.codes]
    letters = LETTERS[qualities]
    starts = changed.argmax(axis=1).tolist()
    ends = (changed * (POSITIONS + 1)).max(axis=1).tolist()
    measured = changed & (qualities > Quality.ESTIMATED)
    measured_ends = (measured * (POSITIONS + 1)).max(axis=1).tolist()
    midnights = grid.day_starts()[[day for _, day in keys]].tolist()
    rows = zip(keys, midnights, starts, ends, measured_ends, strict=True)
    return sorted(
        Change(
            *key,
            start=midnight + start,
            end=midnight + end,
            measured_end=measured_end and midnight + measured_end,
            values=new.values[row, start:end].tolist(),
            qualities=letters[row, start:end].tobytes().decode(),
        )
        for row, (key, midnight, start, end, measured_end) in enumerate(rows)
        if end
    )
