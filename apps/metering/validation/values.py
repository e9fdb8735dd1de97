"""Checks of a day's values against the connection, and against the meter's own history."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

import numpy as np

from apps.contracts.models import Commodity
from apps.metering import grid
from apps.metering.channels import Direction, direction_of, ean_of
from apps.metering.grid import Integers, Mask
from apps.metering.models import Finding
from apps.metering.queries.sites import UNKNOWN_SITE, Site
from apps.metering.store import marks, tables
from apps.metering.store.marks import QUALITY, Quality
from apps.metering.store.packing import Marks, unpack_readings
from apps.metering.store.sheet import Span
from apps.metering.store.tables import DayKey
from apps.metering.validation.episodes import Sighting, record_findings
from apps.metering.validation.wording import amount, moment

Kind = Finding.Kind
PEAK_KINDS = [Kind.IMPOSSIBLE_VALUE, Kind.OVER_CAPACITY, Kind.UNUSUAL_USE]

# A quarter-hour is unusual at over twice the highest of the four weeks before, given a week of
# those; but never under the floor. Without that history a household has a fixed limit. In Wh.
HISTORY_DAYS, FEWEST_HISTORY_DAYS, UNUSUAL_FACTOR = 28, 7, 2
UNUSUAL_FLOOR, UNUSUAL_WITHOUT_HISTORY = 1000, 5000
WEEK = 7


def suspect_days(highest: Mapping[DayKey, int], sites: Mapping[str, Site]) -> set[DayKey]:
    """Those whose highest value may be a finding, going by the stored peaks of earlier days.

    It spares `check_peaks` four weeks of intervals for every household that charges a car.
    """
    suspect, high = set(), []
    for (channel, day), value in highest.items():
        site = sites.get(ean_of(channel), UNKNOWN_SITE)
        if value > site.suspect_above:
            suspect.add((channel, day))
        elif value > UNUSUAL_FLOOR and direction_of(channel) == Direction.IMPORT:
            high.append((channel, day, site.impossible_above))
    history = tables.recent_peaks(high, days=HISTORY_DAYS) if high else []
    for (channel, day, _), (count, peak) in zip(high, history, strict=True):
        usual = peak * UNUSUAL_FACTOR
        if count < FEWEST_HISTORY_DAYS:
            usual = min(usual, UNUSUAL_WITHOUT_HISTORY)
        if highest[channel, day] > usual:
            suspect.add((channel, day))
    return suspect


def check_peaks(days: Sequence[DayKey], sites: Mapping[str, Site], *, now: datetime) -> None:
    values, day_marks = _around(days, range(-HISTORY_DAYS, 1))
    sightings = [
        sighting
        for row, key in enumerate(days)
        for sighting in _peaks(
            key, values[row], day_marks[row], sites.get(ean_of(key[0]), UNKNOWN_SITE)
        )
    ]
    record_findings(
        PEAK_KINDS, [_span(channel, day, day + 1) for channel, day in days], sightings, now=now
    )


def check_idle_weeks(days: Sequence[DayKey], *, now: datetime) -> None:
    """For electricity import only: gas and export can be zero for months."""
    reach = WEEK - 1
    offsets = range(-2 * reach, 2 * reach + 1)
    values, day_marks = _around(days, offsets)
    lengths = np.diff(grid.day_starts()).take(
        np.add.outer([day for _, day in days], offsets).astype(int), mode="clip"
    )
    idle = ((QUALITY[day_marks] > Quality.ESTIMATED).sum(axis=2) == lengths) & ~values.any(axis=2)
    weeks = np.lib.stride_tricks.sliding_window_view(idle, WEEK, axis=1).all(axis=2)
    sightings = set()
    for row, column in np.argwhere(weeks).tolist():
        first = days[row][1] + offsets[column]
        channel, start, end = _span(days[row][0], first, first + WEEK)
        sightings.add(
            Sighting(channel, Kind.NO_IMPORT, start, end, f"No import since {moment(start)}.")
        )
    checked = [_span(channel, max(day - reach, 0), day + reach + 1) for channel, day in days]
    record_findings([Kind.NO_IMPORT], checked, sightings, now=now)


def _peaks(key: DayKey, values: Integers, day_marks: Marks, site: Site) -> Iterator[Sighting]:
    """The last row is the day itself, and those before it are its history."""
    channel, start = key[0], int(grid.day_starts()[key[1]])
    today, unjudged = values[-1], day_marks[-1] & marks.APPROVED == 0
    impossible = unjudged & (today > site.impossible_above)
    fine = (QUALITY[day_marks] > Quality.COARSE) & (values <= site.impossible_above)
    capacity = f"the connection passes {amount(site.capacity or 0, site)}"
    checks: list[tuple[Finding.Kind, Mask, str]] = [
        (Kind.IMPOSSIBLE_VALUE, impossible, capacity),
        (Kind.OVER_CAPACITY, unjudged & ~impossible & (today > site.suspect_above), capacity),
    ]
    if direction_of(channel) == Direction.IMPORT and (
        usual := _usual(values[:-1], fine[:-1], site)
    ):
        checks.append((Kind.UNUSUAL_USE, unjudged & fine[-1] & (today > usual[0]), usual[1]))
    for kind, wrong, reason in checks:
        if len(slots := np.flatnonzero(wrong)):
            worst = int(slots[today[slots].argmax()])
            peak = amount(int(today[worst]), site)
            detail = f"{peak} in the quarter-hour from {moment(start + worst)}; {reason}."
            yield Sighting(channel, kind, start + int(slots[0]), start + int(slots[-1]) + 1, detail)


def _usual(history: Integers, fine: Mask, site: Site) -> tuple[int, str] | None:
    """The most that is usual, and why."""
    if np.count_nonzero(fine.any(axis=1)) >= FEWEST_HISTORY_DAYS:
        highest = int(history[fine].max())
        reason = f"the highest of the four weeks before was {amount(highest, site)}"
        return max(highest * UNUSUAL_FACTOR, UNUSUAL_FLOOR), reason
    if site.residential and site.commodity == Commodity.ELECTRICITY:
        return UNUSUAL_WITHOUT_HISTORY, "that is a lot for a household"
    return None


def _around(days: Sequence[DayKey], offsets: range) -> tuple[Integers, Marks]:
    """Values and marks by (day asked, offset, slot). A day is read once, and if it can exist."""
    channels = tables.read_channels(list({channel for channel, _ in days})) if days else {}
    extents = {
        id: grid.days_of(np.array([each.first_slot, each.end_slot])).tolist()
        for id, each in channels.items()
        if each.first_slot
    }
    rows: dict[DayKey, int] = {(0, -1): 0}  # an empty one
    picks = np.zeros((len(days), len(offsets)), np.int64)
    for row, (channel, day) in enumerate(days):
        first, last = extents.get(channel, (0, -1))
        for other in range(max(day + offsets.start, first), min(day + offsets.stop, last + 1)):
            picks[row, other - day - offsets.start] = rows.setdefault((channel, other), len(rows))
    values, day_marks = unpack_readings(tables.read_days(list(rows), with_stamps=False))
    return values[picks], day_marks[picks]


def _span(channel: int, first_day: int, end_day: int) -> Span:
    start, end = grid.day_starts()[[first_day, end_day]].tolist()
    return channel, start, end
