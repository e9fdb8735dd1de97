"""Adding up intervals, with estimates kept apart. Amounts are in Wh or litres."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

GROUPS = ("measured", "estimated", "beyond")
COLUMNS = [f"{group}_{what}" for group in GROUPS for what in ("import", "export", "intervals")]


class Volumes(NamedTuple):
    imported: int = 0
    exported: int = 0
    intervals: int = 0

    @classmethod
    def total(cls, parts: Iterable["Volumes"]) -> "Volumes":
        return cls(*map(sum, zip(*parts, strict=True)))


class Sums(NamedTuple):
    """`estimated` lies before "usage up to" and counts; `beyond` lies after it and does not."""

    measured: Volumes = Volumes()
    estimated: Volumes = Volumes()
    beyond: Volumes = Volumes()

    @classmethod
    def of(cls, columns: Sequence[int]) -> "Sums":
        return cls(Volumes(*columns[:3]), Volumes(*columns[3:6]), Volumes(*columns[6:]))

    @classmethod
    def total(cls, parts: Iterable["Sums"]) -> "Sums":
        return cls(*map(Volumes.total, zip(*parts, strict=True)))

    @property
    def counted(self) -> Volumes:
        return Volumes.total([self.measured, self.estimated])

    def all_counted(self) -> "Sums":
        """For a day that lies wholly before "usage up to"."""
        return Sums(self.measured, Volumes.total([self.estimated, self.beyond]))


class Intervals(NamedTuple):
    """Each array has a row for import and one for export, and a column per quarter of an hour."""

    amounts: Integers
    measured: Mask
    estimated: Mask

    def only(self, wanted: Mask) -> "Intervals":
        return Intervals(self.amounts * wanted, self.measured & wanted, self.estimated & wanted)

    def sums(self, *, starts: Integers, counted: Mask) -> Integers:
        """A row of `COLUMNS` for each run of intervals from one start to the next.

        A measurement outside `counted` has not been processed yet, and is left out altogether.
        """
        guessed = self.estimated.any(axis=0)
        groups = [
            (self.measured & counted, self.measured[0] & ~guessed & counted),
            (self.estimated & counted, guessed & counted),
            (self.estimated & ~counted, guessed & ~counted),
        ]
        rows = (row for mask, present in groups for row in (*self.amounts * mask, present))
        return np.column_stack([np.add.reduceat(row, starts, dtype=np.int64) for row in rows])
