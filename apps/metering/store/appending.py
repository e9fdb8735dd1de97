"""The short way in, for what most uploads hold: the next slots of a channel, within one day.

Nothing is stored past a channel's end, so these compete with nothing, and no day has to be read.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from msgspec import Struct

from apps.metering.store import grid, tails
from apps.metering.store.changes import LETTERS, Change
from apps.metering.store.codes import Quality, qualities_of
from apps.metering.store.grid import Integers, Mask
from apps.metering.store.spreading import Incoming
from apps.metering.store.tables import ChannelState


class Addition(Struct, frozen=True, gc=False):
    change: Change
    records: bytes  # to go in front of the tail
    opens_day: bool  # which therefore has no row yet
    can_wait: bool  # in the tail; otherwise it is folded at once


def split_additions(
    incoming: Incoming, channels: Mapping[int, ChannelState], *, but: Collection[int]
) -> tuple[list[Addition], Incoming]:
    """What only adds to the end of a channel, and the rest, which has to be merged."""
    ids, slots = incoming.channels, incoming.slots
    lows = np.flatnonzero((np.diff(ids, prepend=-1) != 0) | (np.diff(slots, prepend=-1) != 1))
    if not len(lows):
        return [], incoming
    # From here on, an array has an entry for each stretch of consecutive slots.
    highs = np.append(lows[1:], len(ids))
    own, starts, ends = ids[lows], slots[lows], slots[highs - 1] + 1
    days = grid.days_of(starts)
    midnights, next_midnights = grid.day_starts()[days], grid.day_starts()[days + 1]
    states = [channels.get(id) or ChannelState(id) for id in own.tolist()]
    stored_ends = np.array([each.end_slot or 0 for each in states])
    tail_sizes = np.array([len(each.tail) for each in states]) // tails.RECORD.itemsize

    _, which, stretches = np.unique(own, return_inverse=True, return_counts=True)
    adds = (starts == stored_ends) | ((starts > stored_ends) & (tail_sizes == 0))
    adds &= (stretches[which] == 1) & (ends <= next_midnights) & ~np.isin(own, list(but))
    adds &= starts >= np.array([each.registers_end_slot or 0 for each in states])
    if not adds.any():
        return [], incoming

    qualities = qualities_of(incoming.data.codes)
    measured_ends = np.maximum.reduceat((slots + 1) * (qualities > Quality.ESTIMATED), lows)
    opens_day = stored_ends <= midnights
    can_wait = ~opens_day & (ends < next_midnights) & (tail_sizes + ends - starts < tails.FULL)
    can_wait &= np.minimum.reduceat(qualities, lows) > Quality.COARSE

    def of(*arrays: Integers | Mask) -> list[list[Any]]:
        return [each[adds].tolist() for each in arrays]

    values, letters = incoming.data.values.tolist(), LETTERS[qualities].tobytes().decode()
    parts = list(map(slice, *of(lows, highs)))
    changes = map(
        Change,
        *of(own, days, starts, ends, measured_ends),
        [values[each] for each in parts],
        [letters[each] for each in parts],
    )
    records = tails.cut(incoming.data, lows[adds], highs[adds])
    rest = np.flatnonzero(np.repeat(~adds, highs - lows))
    additions = list(map(Addition, changes, records, *of(opens_day, can_wait)))
    return additions, Incoming(ids[rest], slots[rest], incoming.data[rest])
