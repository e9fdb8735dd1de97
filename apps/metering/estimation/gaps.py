"""Finds the gaps in a buffer, and the history to estimate them from."""

from collections.abc import Mapping
from datetime import datetime

import numpy as np

from apps.metering.estimation.method import estimate
from apps.metering.estimation.shapes import shape_of
from apps.metering.queries.sites import Site, expected_per_year, sites_of
from apps.metering.store import codes, grid
from apps.metering.store.buffer import DayBuffer, Span
from apps.metering.store.channels import Direction, channel_of, direction_of, ean_of
from apps.metering.store.codes import QUALITY, Quality
from apps.metering.store.grid import Integers, Mask

# Like days are sought this far on both sides of a gap.
HISTORY = 28 * grid.USUAL_DAY


def fill_gaps(buffer: DayBuffer, periods: Mapping[str, range], *, now: datetime) -> int:
    """Estimates each EAN's gaps, and its earlier estimates anew. Returns how many there are."""
    sites = sites_of(periods)
    spans = [
        span
        for ean, slots in periods.items()
        if ean in sites and sites[ean].commodity == buffer.commodities[ean]
        for span in _spans(buffer, ean, slots, now)
    ]
    wanted = {}
    for channel, start, end in buffer.in_portions(spans, now=now):
        places = buffer.span(channel, start, end)
        gaps = start + np.flatnonzero(buffer.data.codes[places] <= codes.GUESSED)
        if len(gaps):
            wanted[with_history(channel, gaps)] = gaps
    yearly = expected_per_year({ean_of(span[0]) for span in wanted})
    for span in buffer.in_portions(wanted, now=now):
        channel, gaps = span[0], wanted[span]
        values = estimate_slots(buffer, channel, gaps, sites[ean_of(channel)], yearly[channel])
        places = buffer.places(np.full(len(gaps), channel), gaps)
        differs = (buffer.data.values[places] != values) | (buffer.data.codes[places] == 0)
        stamp = codes.stamp_for(now, codes.Source.ESTIMATOR)
        buffer.data.set(places[differs], values[differs], codes.GUESSED, stamp)
    return sum(map(len, wanted.values()))


def with_history(channel: int, slots: Integers) -> Span:
    first, last = grid.day_starts()[[0, -2]].tolist()
    return channel, max(int(slots[0]) - HISTORY, first), min(int(slots[-1]) + 1 + HISTORY, last)


def estimate_slots(
    buffer: DayBuffer, channel: int, gaps: Integers, site: Site, per_year: int
) -> Integers:
    """Values for these ascending slots, whatever they hold now."""
    _, start, end = with_history(channel, gaps)
    slots = np.arange(start, end)
    last_measured = buffer.channel(channel).measured_end_slot
    if last_measured and last_measured < gaps[0]:
        slots = np.union1d(slots, np.arange(*with_history(channel, np.array([last_measured]))[1:]))
    places = buffer.places(np.full(len(slots), channel), slots)
    values, wanted = buffer.data.values[places], np.isin(slots, gaps)
    known = _is_measured(buffer, channel, slots) & ~wanted & (values <= site.impossible_above)
    direction = direction_of(channel)
    shape = shape_of(site.commodity, direction)
    guesses = estimate(slots, values, known, wanted, shape=shape, per_year=per_year)
    if direction == Direction.EXPORT and last_measured:
        # A meter that goes on reporting its import, and for weeks no export, has lost its panels.
        importing = _is_measured(buffer, channel_of(ean_of(channel), Direction.IMPORT), gaps)
        guesses[importing & (gaps >= last_measured + HISTORY)] = 0
    return np.minimum(guesses, site.impossible_above)


def _is_measured(buffer: DayBuffer, channel: int, slots: Integers) -> Mask:
    places = buffer.places(np.full(len(slots), channel), slots)
    measured: Mask = QUALITY[buffer.data.codes[places]] > Quality.ESTIMATED
    return measured


def _spans(buffer: DayBuffer, ean: str, slots: range, now: datetime) -> list[Span]:
    """Export has no gaps before its first reading."""
    end = min(slots.stop, grid.slot_of(now))
    exports = buffer.channel(channel_of(ean, Direction.EXPORT))
    starts = {
        channel_of(ean, Direction.IMPORT): slots.start,
        exports.id: max(slots.start, exports.first_slot or end),
    }
    return [(channel, start, end) for channel, start in starts.items() if start < end]
