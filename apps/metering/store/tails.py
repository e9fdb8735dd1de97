"""A channel's tail: its newest slots, which wait on the channel's row until they are folded into
their day. So a streamed reading rewrites one narrow row, and no day.

A tail ends at the channel's `end_slot`, has no gaps, estimates or coarse values, and lies within a
day that has a row. It is stored newest first, since PostgreSQL does not log the end of a row when
that stays the same.
"""

from collections.abc import Sequence

import numpy as np

from apps.metering.store import grid
from apps.metering.store.grid import Integers
from apps.metering.store.packing import CODE, STAMP, VALUE, IntervalData

RECORD = np.dtype([("value", VALUE), ("code", CODE), ("stamp", STAMP)])
FULL = 16  # slots; such a tail is folded


def cut(data: IntervalData, starts: Integers, ends: Integers) -> list[bytes]:
    """Each of these stretches of `data`, in the form of a tail."""
    records = np.empty(len(data.values), RECORD)
    backwards = records[::-1]
    backwards["value"], backwards["code"], backwards["stamp"] = data.values, data.codes, data.stamps
    whole = records.tobytes()
    lows, highs = ((len(whole) - each * RECORD.itemsize).tolist() for each in (ends, starts))
    return [whole[low:high] for low, high in zip(lows, highs, strict=True)]


def unpack(tails: Sequence[tuple[int, int, bytes]]) -> tuple[Integers, Integers, IntervalData]:
    """Takes a row of the caller's, an `end_slot` and a tail. Gives each record's row and slot."""
    rows, ends = (np.array([each[n] for each in tails], np.int64) for n in (0, 1))
    lengths = np.array([len(each[2]) for each in tails], np.int64) // RECORD.itemsize
    records = np.frombuffer(b"".join([each[2] for each in tails]), RECORD)
    data = IntervalData(records["value"], records["code"], records["stamp"])
    return np.repeat(rows, lengths), -grid.ranges(1 - ends, lengths), data


def lay_over(days: IntervalData, tails: Sequence[tuple[int, int, bytes]]) -> None:
    """Puts each tail into that row of `days` which holds its day."""
    if tails:
        rows, places, data = unpack(
            [
                (row, end - midnight, tail)
                for (row, end, tail), midnight in zip(tails, _midnights(tails), strict=True)
            ]
        )
        days[rows * grid.LONGEST_DAY + places] = data


def _midnights(tails: Sequence[tuple[int, int, bytes]]) -> list[int]:
    lasts = np.array([end - 1 for _, end, _ in tails])
    midnights: list[int] = grid.day_starts()[grid.days_of(lasts)].tolist()
    return midnights
