"""Checks of a day's values against the connection, and against the meter's own history."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

import numpy as np

from apps.contracts.models import Commodity
from apps.metering.models import Finding
from apps.metering.queries.sites import UNKNOWN_SITE, Site
from apps.metering.store import codes, grid, tables
from apps.metering.store.buffer import Span
from apps.metering.store.channels import Direction, direction_of, ean_of
from apps.metering.store.codes import QUALITY, Quality
from apps.metering.store.grid import Integers, Mask
from apps.metering.store.packing import Codes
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
    """Those whose highest value may be a finding. It spares `check_peaks` all the others."""
    usual = _usual([key for key, value in highest.items() if value > UNUSUAL_FLOOR], sites)
    return {key for key, (most, _) in usual.items() if highest[key] > most} | {
        key for key, value in highest.items() if value > _site(key, sites).suspect_above
    }


def check_peaks(days: Sequence[DayKey], sites: Mapping[str, Site], *, now: datetime) -> None:
    stored = tables.read_days(days, with_stamps=False).by_day()
    usual = _usual(days, sites)
    sightings = [
        sighting
        for row, key in enumerate(days)
        for sighting in _peaks(
            key, stored.values[row], stored.codes[row], _site(key, sites), usual.get(key)
        )
    ]
    checked = [_span(channel, day, day + 1) for channel, day in days]
    record_findings(PEAK_KINDS, checked, sightings, now=now)


def check_idle_weeks(days: Sequence[DayKey], *, now: datetime) -> None:
    """For electricity import only: gas and export can be zero for months."""
    reach = WEEK - 1
    offsets = range(-2 * reach, 2 * reach + 1)
    values, day_codes = _around(days, offsets)
    lengths = np.diff(grid.day_starts()).take(
        np.add.outer([day for _, day in days], offsets).astype(int), mode="clip"
    )
    idle = ((QUALITY[day_codes] > Quality.ESTIMATED).sum(axis=2) == lengths) & ~values.any(axis=2)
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


def _peaks(
    key: DayKey, today: Integers, day_codes: Codes, site: Site, usual: tuple[int, str] | None
) -> Iterator[Sighting]:
    channel, start = key[0], int(grid.day_starts()[key[1]])
    unjudged = day_codes & codes.APPROVED == 0
    impossible = unjudged & (today > site.impossible_above)
    capacity = f"the connection passes {amount(site.capacity or 0, site)}"
    checks: list[tuple[Finding.Kind, Mask, str]] = [
        (Kind.IMPOSSIBLE_VALUE, impossible, capacity),
        (Kind.OVER_CAPACITY, unjudged & ~impossible & (today > site.suspect_above), capacity),
    ]
    if usual:
        fine = unjudged & ~impossible & (QUALITY[day_codes] > Quality.COARSE)
        checks.append((Kind.UNUSUAL_USE, fine & (today > usual[0]), usual[1]))
    for kind, wrong, reason in checks:
        if len(slots := np.flatnonzero(wrong)):
            worst = int(slots[today[slots].argmax()])
            peak = amount(int(today[worst]), site)
            detail = f"{peak} in the quarter-hour from {moment(start + worst)}; {reason}."
            yield Sighting(channel, kind, start + int(slots[0]), start + int(slots[-1]) + 1, detail)


def _usual(days: Sequence[DayKey], sites: Mapping[str, Site]) -> dict[DayKey, tuple[int, str]]:
    """The most import that is usual on each day, and why, by the stored peaks of those before."""
    own = {key: _site(key, sites) for key in days if direction_of(key[0]) == Direction.IMPORT}
    asked = [(*key, site.impossible_above) for key, site in own.items()]
    history = tables.recent_peaks(asked, days=HISTORY_DAYS) if asked else []
    usual = {}
    for (key, site), (count, peak) in zip(own.items(), history, strict=True):
        if count >= FEWEST_HISTORY_DAYS:
            reason = f"the highest of the four weeks before was {amount(peak, site)}"
            usual[key] = max(peak * UNUSUAL_FACTOR, UNUSUAL_FLOOR), reason
        elif site.residential and site.commodity == Commodity.ELECTRICITY:
            usual[key] = UNUSUAL_WITHOUT_HISTORY, "that is a lot for a household"
    return usual


def _site(key: DayKey, sites: Mapping[str, Site]) -> Site:
    return sites.get(ean_of(key[0]), UNKNOWN_SITE)


def _around(days: Sequence[DayKey], offsets: range) -> tuple[Integers, Codes]:
    """Values and codes by (day asked, offset, slot). A day is read once, and if it can exist."""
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
    stored = tables.read_days(list(rows), with_stamps=False).by_day()
    return stored.values[picks], stored.codes[picks]


def _span(channel: int, first_day: int, end_day: int) -> Span:
    start, end = grid.day_starts()[[first_day, end_day]].tolist()
    return channel, start, end
