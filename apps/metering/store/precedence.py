"""Which value an interval keeps: the greatest of (rank, `recordedAt`, value)."""

from dataclasses import dataclass

import numpy as np

from apps.metering.grid import Integers, Mask
from apps.metering.store import marks
from apps.metering.store.packing import Planes


@dataclass(frozen=True, slots=True)
class Tally:
    accepted: int
    duplicates: int
    corrected: int
    ignored: int


def merge(kept: Planes, places: Integers, offers: Planes) -> Tally:
    """Lets the offers compete for their places in `kept`, as if they came one by one."""
    holders = kept[places]
    last = np.ones(len(places), np.bool_)
    if np.bincount(places).max(initial=0) > 1:
        last = _meet_earlier_offers(places, offers, holders)
    wins, loses = _beats(offers, holders), _beats(holders, offers)
    _carry_approval(kept[places], offers)
    winners = np.flatnonzero(wins & last)
    kept[places[winners]] = offers[winners]

    new = wins & (marks.QUALITY[holders.marks] == marks.Quality.MISSING)
    same = _same(offers, holders)
    counts = (new, same & ~loses, wins & ~new & ~same, loses)
    return Tally(*(int(np.count_nonzero(each)) for each in counts))


def _meet_earlier_offers(places: Integers, offers: Planes, holders: Planes) -> Mask:
    """Makes the best earlier offer for a place its holder. Returns the best offer of each place."""
    arrival = np.arange(len(places))
    weakest_first = np.lexsort((-arrival, offers.values, _standing(offers), places))
    strength = np.empty_like(arrival)
    strength[weakest_first] = arrival
    in_turn = np.argsort(places, kind="stable")
    best_so_far = weakest_first[np.maximum.accumulate(strength[in_turn])]
    repeats = np.diff(places[in_turn]) == 0
    later, earlier = in_turn[1:][repeats], best_so_far[:-1][repeats]
    ahead = _beats(offers[earlier], holders[later])
    holders[later[ahead]] = offers[earlier[ahead]]
    best = np.zeros(len(places), np.bool_)
    best[best_so_far[np.append(~repeats, True)]] = True
    return best


def _carry_approval(kept: Planes, offers: Planes) -> None:
    """What staff approved stays approved when it is sent again."""
    offers.marks[_same(kept, offers) & (kept.marks & marks.APPROVED != 0)] |= marks.APPROVED


def _same(one: Planes, other: Planes) -> Mask:
    alike: Mask = marks.QUALITY[one.marks] == marks.QUALITY[other.marks]
    alike &= one.values == other.values
    return alike


def _beats(one: Planes, other: Planes) -> Mask:
    lead = _standing(one) - _standing(other)
    beats: Mask = (lead > 0) | ((lead == 0) & (one.values > other.values))
    return beats


def _standing(planes: Planes) -> Integers:
    """Rank and `recordedAt` as one number; a century of microseconds takes 52 bits."""
    rank = (planes.marks >> marks.RANK_SHIFT).astype(np.int64)
    standing: Integers = rank << 52 | planes.stamps >> marks.SOURCE_BITS
    return standing
