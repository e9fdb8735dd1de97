"""Day rows as bytes in the database, and as arrays with a row per day in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from apps.metering.store.codes import Quality, qualities_of
from apps.metering.store.grid import LONGEST_DAY, Integers

Codes = NDArray[np.uint8]
Packed = tuple[bytes, bytes, bytes]

VALUE, CODE, STAMP = np.dtype("<i4"), np.dtype("u1"), np.dtype("<i8")
LARGEST_VALUE = 2_000_000_000
EMPTY: Packed = (b"", b"", b"")


@dataclass(frozen=True, slots=True)
class IntervalData:
    """Three arrays of one shape. All are zero where a slot is missing."""

    values: Integers
    codes: Codes
    stamps: Integers

    def __getitem__(self, where: Integers) -> "IntervalData":
        return IntervalData(self.values[where], self.codes[where], self.stamps[where])

    def __setitem__(self, where: Integers, other: "IntervalData") -> None:
        self.set(where, other.values, other.codes, other.stamps)

    def __add__(self, other: "IntervalData") -> "IntervalData":
        return IntervalData(
            np.concatenate([self.values, other.values]),
            np.concatenate([self.codes, other.codes]),
            np.concatenate([self.stamps, other.stamps]),
        )

    def set(self, where: Integers, values: ArrayLike, codes: ArrayLike, stamps: ArrayLike) -> None:
        self.values[where], self.codes[where], self.stamps[where] = values, codes, stamps

    def by_day(self) -> "IntervalData":
        shape = (-1, LONGEST_DAY)
        return IntervalData(
            self.values.reshape(shape), self.codes.reshape(shape), self.stamps.reshape(shape)
        )


def unpack(rows: Sequence[Packed]) -> IntervalData:
    """Flat arrays in which every day takes `LONGEST_DAY` places."""
    values = np.frombuffer(_padded([row[0] for row in rows], VALUE.itemsize), VALUE)
    codes = np.frombuffer(_padded([row[1] for row in rows], CODE.itemsize), CODE)
    each = [row[2] * LONGEST_DAY if len(row[2]) == STAMP.itemsize else row[2] for row in rows]
    if not any(each):
        return IntervalData(values, codes, np.zeros(len(codes), STAMP))
    stamps = np.frombuffer(_padded(each, STAMP.itemsize), STAMP)
    return IntervalData(values, codes, stamps * (codes != 0))


def pack(days: IntervalData) -> Iterator[tuple[int | None, bytes, bytes, bytes]]:
    """Each day's peak, and its slots up to the last: with one stamp when it came in one upload."""
    fine = qualities_of(days.codes) > Quality.COARSE
    peaks = np.where(fine, days.values, -1).max(axis=1).tolist()
    present = days.codes != 0
    lengths = (present * np.arange(1, LONGEST_DAY + 1, dtype=np.uint8)).max(axis=1)
    latest = days.stamps.max(axis=1, keepdims=True)
    alike = ((days.stamps == latest) | ~present).all(axis=1)
    for row, (length, single) in enumerate(zip(lengths.tolist(), alike.tolist(), strict=True)):
        stamps = latest[row] if single else days.stamps[row, :length]
        yield (
            peaks[row] if peaks[row] >= 0 else None,
            days.values[row, :length].tobytes(),
            days.codes[row, :length].tobytes(),
            stamps.tobytes(),
        )


def _padded(parts: list[bytes], item_size: int) -> bytearray:
    size = item_size * LONGEST_DAY
    return bytearray().join([part.ljust(size, b"\0") for part in parts])
