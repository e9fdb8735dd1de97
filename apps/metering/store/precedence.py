"""Which value an interval keeps: the greatest of (rank, `recordedAt`, value)."""

from datetime import datetime, timedelta

import numpy as np

from apps.metering.store import codes
from apps.metering.store.grid import Integers, Mask
from apps.metering.store.packing import IntervalData

# An earlier release stored any `recordedAt`. One further ahead than this counts for nothing.
CREDIBLE_AHEAD = timedelta(days=1)


def merge(
    kept: IntervalData, places: Integers, incoming: IntervalData, *, now: datetime
) -> dict[str, int]:
    """Lets the intervals compete for their places in `kept`, as if one by one, and counts them."""
    holders = kept[places]
    holders.stamps[holders.stamps > codes.stamp_for(now + CREDIBLE_AHEAD, codes.Source.API)] = 0
    last = np.ones(len(places), np.bool_)
    if np.bincount(places).max(initial=0) > 1:
        last = _meet_earlier(places, incoming, holders)
    wins, loses = _beats(incoming, holders), _beats(holders, incoming)
    _carry_approval(kept[places], incoming)
    winners = np.flatnonzero(wins & last)
    kept[places[winners]] = incoming[winners]

    new = wins & (codes.QUALITY[holders.codes] == codes.Quality.MISSING)
    same = _same(incoming, holders)
    ends = {"accepted": new, "duplicates": same & ~loses, "corrected": wins & ~new & ~same}
    return {name: int(np.count_nonzero(each)) for name, each in (ends | {"ignored": loses}).items()}


def _meet_earlier(places: Integers, incoming: IntervalData, holders: IntervalData) -> Mask:
    """Makes the best earlier value for a place its holder. Returns the best one of each place."""
    arrival = np.arange(len(places))
    weakest_first = np.lexsort((-arrival, incoming.values, _standing(incoming), places))
    strength = np.empty_like(arrival)
    strength[weakest_first] = arrival
    in_turn = np.argsort(places, kind="stable")
    best_so_far = weakest_first[np.maximum.accumulate(strength[in_turn])]
    repeats = np.diff(places[in_turn]) == 0
    later, earlier = in_turn[1:][repeats], best_so_far[:-1][repeats]
    ahead = _beats(incoming[earlier], holders[later])
    holders[later[ahead]] = incoming[earlier[ahead]]
    best = np.zeros(len(places), np.bool_)
    best[best_so_far[np.append(~repeats, True)]] = True
    return best


def _carry_approval(kept: IntervalData, incoming: IntervalData) -> None:
    """What staff approved stays approved when it is sent again."""
    incoming.codes[_same(kept, incoming) & (kept.codes & codes.APPROVED != 0)] |= codes.APPROVED


def _same(one: IntervalData, other: IntervalData) -> Mask:
    alike: Mask = codes.QUALITY[one.codes] == codes.QUALITY[other.codes]
    alike &= one.values == other.values
    return alike


def _beats(one: IntervalData, other: IntervalData) -> Mask:
    lead = _standing(one) - _standing(other)
    beats: Mask = (lead > 0) | ((lead == 0) & (one.values > other.values))
    return beats


def _standing(data: IntervalData) -> Integers:
    """Rank and `recordedAt` as one number; a century of microseconds takes 52 bits."""
    rank = (data.codes >> codes.RANK_SHIFT).astype(np.int64)
    standing: Integers = rank << 52 | data.stamps >> codes.SOURCE_BITS
    return standing
