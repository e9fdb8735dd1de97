"""How far a channel's registers advanced between the boundaries of the grid. No database here.

A reading belongs to the boundary nearest to it, and the sound one that is closest to a boundary
is its anchor. An advance runs from one anchor to the next.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from apps.metering.models import RegisterReading
from apps.metering.store import grid
from apps.metering.store.grid import QUARTER

Status = RegisterReading.Status

# Between the old meter's last reading and the new one's first; any longer is a gap.
LONGEST_SWAP = timedelta(hours=2)
FEWEST_DIGITS = 5
# What the largest household connection passes in a quarter of an hour, rounded up.
FASTEST_ROLLOVER = 15_000


class Reading(Struct):
    id: int
    serial: str
    multiplier: Decimal
    digits: int | None
    read_at: datetime
    total: int
    normal: int | None
    off_peak: int | None
    restarts: bool = False
    status: str = Status.COUNTED
    is_anchor: bool = False
    is_installation: bool = False  # a new meter's first, by an exchange

    @property
    def boundary(self) -> int:
        return grid.nearest_boundary(self.read_at)

    @property
    def layout(self) -> tuple[bool, bool]:
        return self.normal is not None, self.off_peak is not None


class Odometer(NamedTuple):
    """Running sums over every step so far, across swaps and rollovers."""

    total: Decimal = Decimal(0)
    normal: Decimal = Decimal(0)
    unsplit: int = 0  # steps that did not tell normal from off-peak
    breaks: int = 0  # steps of unknown size
    falls: int = 0

    def plus(self, step: "Odometer") -> "Odometer":
        return Odometer(*map(sum, zip(self, step, strict=True)))  # type: ignore[arg-type]


class Advance(NamedTuple):
    start: int
    end: int
    total: int  # Wh or litres
    normal: int | None = None
    is_rough: bool = False  # read in whole units, or well away from the boundary
    has_fallen: bool = False


def follow(readings: Sequence[Reading], *, now: datetime) -> list[Advance]:
    """Sets each reading's `status` and `is_anchor`. The first has to be sound."""
    readings = _in_order(readings)
    anchors: dict[int, tuple[Reading, Odometer]] = {}
    for reading, odometer in _count(readings):
        rival = anchors.get(reading.boundary)
        if not rival or _distance(reading) <= _distance(rival[0]):
            anchors[reading.boundary] = reading, odometer
    for boundary in [each for each in anchors if grid.start_of(each) > now]:
        # A meter that reports all the time will come closer once the quarter is over.
        if boundary - 1 in anchors or grid.start_of(boundary - 1) > now:
            del anchors[boundary]
    for reading, _ in anchors.values():
        reading.is_anchor = True

    advances = [each for pair in pairwise(anchors.values()) for each in _advance(*pair)]
    if anchors and readings[-1].status == Status.FALLEN:
        start = max(anchors)
        advances.append(Advance(start, max(readings[-1].boundary, start + 1), 0, has_fallen=True))
    return advances


def rises(last: Reading, reading: Reading) -> list[int]:
    """On one meter: of normal and off-peak, or of the total. Empty if they cannot be compared."""
    elapsed = reading.read_at - last.read_at
    return [_rise(old, new, reading.digits, elapsed) for old, new in _pairs(last, reading)]


def _in_order(readings: Sequence[Reading]) -> list[Reading]:
    """At the instant of a swap the old meter comes first: failing all else, the higher one."""
    by_time = sorted(readings, key=lambda each: each.read_at)
    firsts = {each.serial: each.read_at for each in reversed(by_time)}
    lasts = {each.serial: each.read_at for each in by_time}
    installed = {(each.read_at, each.total) for each in by_time if each.is_installation}

    def place(each: Reading) -> tuple[object, ...]:
        repeats_new = not each.serial and (each.read_at, each.total) in installed
        rank = each.read_at, repeats_new, each.is_installation
        return *rank, firsts[each.serial], lasts[each.serial], -each.total

    return sorted(by_time, key=place)


def _count(readings: list[Reading]) -> Iterator[tuple[Reading, Odometer]]:
    """The sound readings. After a fall none is, until the register is back where it was."""
    odometer, last = Odometer(), None
    retired: set[str] = set()
    for position, reading in enumerate(readings):
        reading.is_anchor = False
        if last and not reading.serial:
            reading.serial, reading.digits = last.serial, last.digits
            reading.multiplier = last.multiplier
        if last and _is_false_zero(last, readings, position):
            reading.status = Status.FALSE_ZERO
            continue
        step = _step(last, reading, retired) if last else Odometer()
        reading.status = Status.FALLEN if step.falls else Status.COUNTED
        odometer = odometer.plus(step)
        if not step.falls:
            if last and last.serial != reading.serial:
                retired.add(last.serial)
            last = reading
            yield reading, odometer


def _is_false_zero(last: Reading, readings: list[Reading], position: int) -> bool:
    """A register drops to exactly zero, and later carries on from where it was."""

    def dropped(reading: Reading) -> bool:
        pairs = _pairs(last, reading) if reading.serial in ("", last.serial) else []
        return {new for old, new in pairs if new < old} == {0}

    if readings[position].restarts or not dropped(readings[position]):
        return False
    rest = (readings[each] for each in range(position + 1, len(readings)))
    after = next((each for each in rest if not dropped(each)), None)
    if after is None or after.serial not in ("", last.serial):
        return after is not None
    return all(new >= old for old, new in _pairs(last, after))


def _step(last: Reading, reading: Reading, retired: set[str]) -> Odometer:
    elapsed = reading.read_at - last.read_at
    if reading.restarts:
        return Odometer(breaks=1)
    if reading.is_installation or (last.serial and reading.serial != last.serial):
        if reading.serial in retired:  # two meters at once, or a mistyped serial number
            return Odometer(falls=1)
        return Odometer(breaks=elapsed > LONGEST_SWAP)
    if not (risen := rises(last, reading)):
        return Odometer(breaks=1)
    if min(risen) < 0:
        return Odometer(falls=1)
    scaled = [rise * reading.multiplier for rise in risen]
    return Odometer(total=sum(scaled, Decimal(0)), normal=scaled[0], unsplit=len(risen) == 1)


def _pairs(last: Reading, reading: Reading) -> list[tuple[int, int]]:
    """The registers that can be compared; none when only one of the two left a register out."""
    if last.layout == reading.layout == (True, True):
        return [
            (last.normal or 0, reading.normal or 0),
            (last.off_peak or 0, reading.off_peak or 0),
        ]
    complete = all(normal == off_peak for normal, off_peak in (last.layout, reading.layout))
    return [(last.total, reading.total)] if complete or last.layout == reading.layout else []


def _rise(old: int, new: int, digits: int | None, elapsed: timedelta) -> int:
    """Negative for a fall. A rollover goes from near all nines to near zero, at a possible pace."""
    if new >= old:
        return new - old
    full_turn: int = 1000 * 10 ** (digits or max(len(str(old // 1000)), FEWEST_DIGITS))
    rise = new + full_turn - old
    possible = min(full_turn // 10, FASTEST_ROLLOVER * max(elapsed // QUARTER, 1))
    return rise if old < full_turn and rise <= possible else new - old


def _advance(start: tuple[Reading, Odometer], end: tuple[Reading, Odometer]) -> Iterator[Advance]:
    (first, before), (second, after) = start, end
    if after.falls > before.falls:
        yield Advance(first.boundary, second.boundary, 0, has_fallen=True)
    elif after.breaks == before.breaks:
        yield Advance(
            first.boundary,
            second.boundary,
            total=round(after.total - before.total),
            normal=round(after.normal - before.normal) if after.unsplit == before.unsplit else None,
            is_rough=first.total % 1000 == second.total % 1000 == 0
            or max(_distance(first), _distance(second)) > timedelta(minutes=1),
        )


def _distance(reading: Reading) -> timedelta:
    return abs(reading.read_at - grid.start_of(reading.boundary))
