"""Dividing each quarter-hour's export among the members, in whole Wh. Pure.

Volumes have a row per member and a column per quarter-hour; shares are in millionths.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

WHOLE = 10**6

Integers = NDArray[np.integer[Any]]


class Division(NamedTuple):
    """Per quarter-hour, all that it takes to work out a member's part from its own meter alone."""

    pool: Integers
    taken: Integers
    # The last exporter to give one Wh more than its part rounded down: its remainder and its EAN.
    last_remainder: Integers
    last_ean: Integers

    def of(
        self, eans: Integers, shares: Integers | int, imported: Integers, exported: Integers
    ) -> tuple[Integers, Integers]:
        """What these members take, and what they give."""
        given, remainder = _times(exported, self.taken, over=self.pool)
        is_tied_in = (remainder == self.last_remainder) & (eans[:, None] <= self.last_ean)
        given = given + ((remainder > self.last_remainder) | is_tied_in)
        return _taken(self.pool, shares, imported), given


def divide(eans: Integers, shares: Integers, imported: Integers, exported: Integers) -> Division:
    """The EANs are in ascending order. Whoever takes no part in a quarter-hour has zeros there."""
    pool = exported.sum(axis=0, dtype=np.int64)
    taken = _taken(pool, shares, imported).sum(axis=0)
    # No remainder reaches the pool, so with these nobody gives more.
    last_remainder, last_ean = np.maximum(pool, 1), np.zeros_like(pool)
    rows, slots = np.flatnonzero(exported.any(axis=1)), np.flatnonzero(taken)
    given, remainder = _times(exported[np.ix_(rows, slots)], taken[slots], over=pool[slots])
    left = taken[slots] - given.sum(axis=0)
    short = np.flatnonzero(left)
    order = np.argsort(-remainder[:, short], axis=0, kind="stable")
    last = order[left[short] - 1, np.arange(len(short))]
    last_remainder[slots[short]], last_ean[slots[short]] = remainder[last, short], eans[rows[last]]
    return Division(pool, taken, last_remainder, last_ean)


def _taken(pool: Integers, shares: Integers | int, imported: Integers) -> Integers:
    millions, rest = np.divmod(pool, WHOLE)
    taken: Integers = np.minimum(millions * shares + rest * shares // WHOLE, imported)
    return taken


def _times(volumes: Integers, factors: Integers, *, over: Integers) -> tuple[Integers, Integers]:
    """Rounded down, and the remainder. In Python's own integers where 64 bits could overflow."""
    most = int(volumes.max(initial=0)) * int(factors.max(initial=0))
    product, over = volumes * factors.astype(np.int64 if most < 2**63 else object), over.clip(1)
    whole = product // over
    return whole.astype(np.int64), (product - whole * over).astype(np.int64)
