"""From intervals to the few sums that rating needs, for many contracts at once."""

from collections.abc import Iterable
from datetime import time
from decimal import Decimal
from fractions import Fraction
from itertools import zip_longest
from math import ceil
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from apps.billing.rating.windows import Window
from kestrel.core.periods import Period

# A market price is in euros per kWh or m³ times this.
PRICE_SCALE = 10**7

Integers = NDArray[np.integer]


class Span(Struct, frozen=True, cache_hash=True):
    """Days within one part and one month, with all that decides how their intervals are summed."""

    period: Period
    # Where off-peak volumes are summed apart.
    off_peak_from: time | None = None
    # Whether each interval is valued at its market price.
    dynamic: bool = False
    # Export then earns at least this share of the market price plus this markup.
    floor: tuple[Decimal, Decimal] | None = None
    # The group that it shares with, and its share of that group's pool.
    pool: tuple[str, Decimal] | None = None
    # The market is that of gas.
    gas: bool = False
    # The volumes of each are summed apart.
    windows: tuple[Window, ...] = ()

    @property
    def needs_intervals(self) -> bool:
        return self.dynamic or bool(self.windows)


class Sums(NamedTuple):
    """Volumes are in Wh or litres as metered; values are volumes times scaled market prices."""

    imported: int = 0
    exported: int = 0
    imported_off_peak: int = 0
    exported_off_peak: int = 0
    import_value: int = 0
    export_value: int = 0
    # The export of the intervals in which the feed-in minimum is above the market price.
    floored: int = 0
    floored_value: int = 0
    # Taken from a sharing group, and given to it. All other sums are of what that leaves.
    import_shared: int = 0
    export_shared: int = 0
    # The import and then the export of each of the span's windows. The rest is outside them.
    windows: tuple[int, ...] = ()

    @property
    def metered(self) -> tuple[int, int]:
        """All import and all export."""
        return self.imported + self.import_shared, self.exported + self.export_shared


PLAIN_SUMS = Sums._fields[:-1]


def added(sums: Iterable[Sums]) -> Sums:
    *plain, windows = [*zip(*sums, strict=True)] or [()]
    by_window = tuple(map(sum, zip_longest(*windows, fillvalue=0))) if any(windows) else ()
    return Sums._make([*map(sum, plain), by_window]) if plain else Sums()


def sum_intervals(
    imported: Integers,
    exported: Integers,
    *,
    off_peak: NDArray[np.bool_] | None = None,
    prices: Integers | None = None,
    floor: tuple[Decimal, Decimal] | None = None,
    windows: tuple[Integers, int] | None = None,
) -> list[Sums]:
    """The volumes have a row per contract and a column per interval; the rest one per interval.

    `windows` has the place of each interval's window, and how many windows there are.
    """
    columns = {"imported": _total(imported), "exported": _total(exported)}
    if off_peak is not None:
        columns["imported_off_peak"] = _total(imported[:, off_peak])
        columns["exported_off_peak"] = _total(exported[:, off_peak])
    if prices is not None:
        columns["import_value"] = _valued(imported, prices)
        columns["export_value"] = _valued(exported, prices)
        if floor:
            low = below_floor(prices, *floor)
            columns["floored"] = _total(exported[:, low])
            columns["floored_value"] = _valued(exported[:, low], prices[low])
    nothing = [0] * len(imported)
    plain = [columns.get(name, nothing) for name in PLAIN_SUMS]
    if windows:
        return list(map(Sums, *plain, _by_window(imported, exported, *windows)))
    return list(map(Sums, *plain))


def below_floor(prices: Integers, share: Decimal, markup: Decimal) -> NDArray[np.bool_]:
    """Where price < share x (price + markup), solved for the price."""
    if share == 1:
        return np.full(len(prices), markup > 0)
    return prices < ceil(Fraction(share * markup * PRICE_SCALE) / Fraction(1 - share))


def _by_window(
    imported: Integers, exported: Integers, places: Integers, count: int
) -> list[tuple[int, ...]]:
    """One pass over the intervals, however many windows: each run of one window is summed first."""
    starts = np.flatnonzero(np.diff(places, prepend=-1))
    owners = places[starts, None] == np.arange(count)
    sides = [
        np.add.reduceat(volumes, starts, axis=1, dtype=np.int64) @ owners
        for volumes in (imported, exported)
    ]
    return list(map(tuple, np.stack(sides, axis=2).reshape(len(imported), -1).tolist()))


def _total(volumes: Integers) -> list[int]:
    totals: list[int] = volumes.sum(axis=1, dtype=np.int64).tolist()
    return totals


def _valued(volumes: Integers, prices: Integers) -> list[int]:
    """In Python's own integers where 64 bits could overflow, which takes a power station."""
    most = int(volumes.max(initial=0)) * int(np.abs(prices).sum())
    if most < 2**63:  # `@` would first copy all volumes to 64 bits
        values: list[int] = np.einsum("ij,j->i", volumes, prices, dtype=np.int64).tolist()
    else:
        values = (volumes @ prices.astype(object)).tolist()
    return values
