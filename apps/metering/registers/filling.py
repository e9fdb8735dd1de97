"""What advances make of the intervals that they cover. No database here.

The result depends only on the advances and on the intervals that came as intervals, so the order
in which the two arrive does not matter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import time

import numpy as np

from apps.metering.estimation import shapes
from apps.metering.registers.advances import Advance
from apps.metering.registers.off_peak import is_off_peak
from apps.metering.store import codes, grid
from apps.metering.store.grid import Integers, Mask
from apps.metering.store.packing import LARGEST_VALUE, IntervalData

# In Wh or litres: how far intervals may be from an advance, besides 1% of it.
SLACK, ROUGH_SLACK = 50, 1000


@dataclass(frozen=True, slots=True)
class Filled:
    values: Integers
    codes: Integers
    disagreeing: list[tuple[Advance, int]]  # with what its intervals add up to
    outside_their_hours: list[Advance]


def fill(
    stored: IntervalData,
    start: int,
    advances: Sequence[Advance],
    shape: shapes.Shape,
    off_peak_from: time,
) -> Filled:
    """`stored` holds consecutive slots from `start`. What was derived before is derived anew."""
    derived = codes.FROM_REGISTERS[stored.codes]
    values = np.where(derived, 0, stored.values).astype(np.int64)
    slot_codes = np.where(derived, 0, stored.codes).astype(np.int64)
    slots = np.arange(start - 1, start + len(values) + 1)
    with_margins = is_off_peak(slots, off_peak_from)
    off_peak, off_peak_so_far = with_margins[1:-1], [0, *np.cumsum(with_margins).tolist()]
    weights = shape(slots[1:-1])
    filled = Filled(values, slot_codes, [], [])

    for advance in advances:
        own = slice(advance.start - start, advance.end - start)
        width = own.stop - own.start
        code = codes.WITHHELD if advance.has_fallen else codes.code_for(width, from_registers=True)
        gaps = slot_codes[own] < code
        open_count = np.count_nonzero(gaps)
        values[own][gaps] = 0
        slot_codes[own][gaps] = code | (not advance.has_fallen and open_count < width)
        if advance.has_fallen:
            continue
        left = advance.total - (int(values[own].sum()) if open_count < width else 0)
        slack = advance.total // 100 + (ROUGH_SLACK if advance.is_rough else SLACK)
        if left < -slack or (left > slack and not open_count):
            filled.disagreeing.append((advance, advance.total - left))
        if left > 0 and open_count:
            _spread(left, advance, values[own], gaps, off_peak[own], weights[own])
        # A meter switches a little before or after the clock, so one slot either side counts.
        off_peak_count = off_peak_so_far[own.stop + 2] - off_peak_so_far[own.start]
        if _outside_hours(advance, off_peak_count, width + 2) > SLACK:
            filled.outside_their_hours.append(advance)
    np.minimum(values, LARGEST_VALUE, out=values)
    return filled


def _spread(
    left: int,
    advance: Advance,
    values: Integers,
    gaps: Mask,
    off_peak: Mask,
    weights: shapes.Weights,
) -> None:
    """Under a day evenly, and the clock decides; from a day up by shape, per register."""
    if len(values) < grid.SHORTEST_DAY:
        values[gaps] = left if len(values) == 1 else shapes.apportion(left, np.ones(gaps.sum()))
        return
    owed = []
    if advance.normal is not None:
        registers = [(~off_peak, advance.normal), (off_peak, advance.total - advance.normal)]
        owed = [(hours & gaps, total - values[hours].sum()) for hours, total in registers]
    owed = [(hours, amount) for hours, amount in owed if amount > 0 and hours.any()] or [(gaps, 1)]
    shares = shapes.apportion(left, np.array([amount for _, amount in owed], np.float64))
    for (hours, _), share in zip(owed, shares.tolist(), strict=True):
        values[hours] = shapes.apportion(share, weights[hours])


def _outside_hours(advance: Advance, off_peak_slots: int, slots: int) -> int:
    """How far a register advanced although it had no hours of its own."""
    if advance.normal is None or 0 < off_peak_slots < slots:
        return 0
    return advance.normal if off_peak_slots else advance.total - advance.normal
