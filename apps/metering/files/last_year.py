"""The last year of a meter file, quarter-hour by quarter-hour, for someone who is no customer."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from django.utils import timezone

from apps.metering.estimation.shapes import Weights, shape_of
from apps.metering.files.contents import contents_of
from apps.metering.files.report import Report
from apps.metering.schemas import Direction, Registers, Run
from apps.metering.store import grid
from apps.metering.store.grid import Integers
from kestrel.core.limits import METER_FILE_YEARS
from kestrel.core.periods import DAY, Period
from kestrel.core.uploads import Upload

NOBODY = "0" * 18

Channel = tuple[str, Direction]


class LastYear(NamedTuple):
    """In Wh or litres. NaN is unknown."""

    commodity: str
    period: Period
    imported: Weights
    exported: Weights


def last_year_in(upload: Upload, *, now: datetime) -> list[LastYear]:
    """Stores nothing. What is coarser than a quarter-hour is spread by the usual shape."""
    with contents_of(upload, Report(), ean=NOBODY, now=now) as contents:
        stretches = _stretches(contents.readings)
    earliest = grid.slot_of(now - 366 * METER_FILE_YEARS.most * DAY)
    for channel, rows in stretches.items():
        start, end, amount = rows.T
        is_sound = (earliest <= start) & (start < end) & (start <= grid.slot_of(now))
        stretches[channel] = rows[is_sound & (amount >= 0)]

    found = []
    for (commodity, direction), rows in stretches.items():
        if direction == Direction.IMPORT and len(rows):
            end = timezone.localdate(grid.start_of(int(rows[:, 1].max()) - 1)) + DAY
            period = Period(end - 365 * DAY, end)
            imported = _spread(rows, (commodity, direction), period)
            fed_in = (commodity, Direction.EXPORT)
            exported = _spread(stretches.get(fed_in, rows[:0]), fed_in, period)
            exported[np.isnan(exported) & np.isfinite(imported)] = 0
            found.append(LastYear(commodity, period, imported, exported))
    return found


def _stretches(readings: Iterable[Run | Registers]) -> dict[Channel, Integers]:
    """A row for each amount: its first slot, the slot after its last, and the amount."""
    found: dict[Channel, list[tuple[int, int, int]]] = defaultdict(list)
    shown: dict[Channel, dict[int, int]] = defaultdict(dict)
    for each in readings:
        if isinstance(each, Run):
            # Whole days follow the local clock, as adding to a local time does.
            is_daily = each.resolution >= DAY
            start = timezone.localtime(each.starts_at, None if is_daily else grid.EPOCH.tzinfo)
            edges = [grid.slot_of(start + each.resolution * n) for n in range(len(each.values) + 1)]
            rows = zip(edges, edges[1:], each.values.tolist(), strict=False)
            found[each.commodity, each.direction] += rows
            continue
        for direction, registers in each.by_direction().items():
            shown[each.commodity, direction][grid.nearest_boundary(each.read_at)] = registers.total
    for channel, totals in shown.items():
        pairs = pairwise(sorted(totals.items()))
        found[channel] += [(start, end, later - first) for (start, first), (end, later) in pairs]
    return {channel: np.array(rows, np.int64).reshape(-1, 3) for channel, rows in found.items()}


def _spread(rows: Integers, channel: Channel, period: Period) -> Weights:
    wanted = grid.slots_of(period)
    values = np.full(len(wanted), np.nan)
    start, end, amount = rows[rows[:, 1] > wanted.start].T
    slots, row = grid.ranges(start, end - start), np.repeat(np.arange(len(start)), end - start)
    weights = shape_of(*channel)(slots) + 1e-9
    shares = amount[row] * weights / np.bincount(row, weights)[row]
    inside = (wanted.start <= slots) & (slots < wanted.stop)
    values[slots[inside] - wanted.start] = shares[inside]
    return values
