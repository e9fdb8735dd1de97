"""Brings the intervals that come from registers up to date, after either kind changed."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

import numpy as np

from apps.metering.estimation import shapes
from apps.metering.models import Finding, RegisterReading
from apps.metering.queries.sites import Site
from apps.metering.registers import tables
from apps.metering.registers.advances import Advance, follow
from apps.metering.registers.filling import Filled, fill
from apps.metering.store import codes, grid
from apps.metering.store.buffer import DayBuffer, Span
from apps.metering.store.channels import direction_of, ean_of
from apps.metering.validation.episodes import Sighting, record_findings
from apps.metering.validation.screening import TooManyIntervals
from apps.metering.validation.wording import amount, moment
from kestrel.core.limits import QUARTER_HOURS

Kind = Finding.Kind
KINDS = [Kind.FALLING_REGISTER, Kind.REGISTERS_DISAGREE, Kind.OFF_PEAK_DISAGREES]


def follow_changes(buffer: DayBuffer, sites: Mapping[str, Site], *, now: datetime) -> None:
    """For intervals that were changed in the buffer. Without registers this is free."""
    ends = {
        id: each.registers_end_slot
        for id, each in buffer.channels.items()
        if each.registers_end_slot
    }
    changes = (
        [each for each in buffer.changes() if each.start < ends.get(each.channel, 0)]
        if ends
        else []
    )
    derive(buffer, [(each.channel, each.start, each.end) for each in changes], sites, now=now)


def derive(
    buffer: DayBuffer, spans: Iterable[Span], sites: Mapping[str, Site], *, now: datetime
) -> None:
    """Redoes every advance that touches these spans."""
    windows = _windows(_one_per_channel(spans), now)
    QUARTER_HOURS.check(sum(end - start for _, start, end in windows), TooManyIntervals)
    sightings: list[Sighting] = []
    first_open_slot = grid.day_starts()[buffer.first_open_day]
    for channel, start, end in buffer.in_portions(windows, now=now):
        advances = windows[channel, start, end]
        ean = ean_of(channel)
        site = sites.get(ean) or Site(buffer.commodities[ean])
        places = buffer.span(channel, start, end)
        data = buffer.data[places]
        shape = shapes.shape_of(site.commodity, direction_of(channel))
        filled = fill(data, start, advances, shape, site.off_peak_from)

        differs = (filled.codes | codes.APPROVED) != (data.codes | codes.APPROVED)
        differs |= filled.values != data.values
        # An advance from a closed month cannot be spread again: its first intervals may be gone.
        frozen = [each.end - start for each in advances if each.start < first_open_slot]
        differs[: max(frozen, default=0)] = False
        stamps = np.where(filled.codes, codes.stamp_for(now, codes.Source.REGISTERS), 0)
        buffer.data.set(
            places[differs], filled.values[differs], filled.codes[differs], stamps[differs]
        )
        sightings += _sightings(channel, advances, filled, site)
    record_findings(KINDS, list(windows), sightings, now=now)


def _one_per_channel(spans: Iterable[Span]) -> list[Span]:
    merged: dict[int, Span] = {}
    for channel, start, end in spans:
        _, earliest, latest = merged.get(channel, (channel, start, end))
        merged[channel] = channel, min(start, earliest), max(end, latest)
    return list(merged.values())


def _windows(
    spans: list[Span], now: datetime, *, to_the_end: bool = False
) -> dict[Span, list[Advance]]:
    """The advances round each span, under the span that they widen it to."""
    if not spans:
        return {}
    windows, unsettled, statuses = {}, [], []
    around = tables.read_around(spans, to_the_end=to_the_end)
    for channel, start, end in spans:
        readings = around[channel]
        before = [(each.status, each.is_anchor) for each in readings]
        advances = follow(readings, now=now)
        boundaries = [each.boundary for each in readings]
        beyond = [each for each in readings if each.boundary > end]
        if beyond and beyond[-1].status != RegisterReading.Status.COUNTED and not to_the_end:
            unsettled.append((channel, start, end))  # the fall reaches further than was read
            continue
        statuses += [
            (each.id, str(each.status), each.is_anchor)
            for each, old in zip(readings, before, strict=True)
            if (each.status, each.is_anchor) != old
        ]
        # With no anchor beyond it, one slot more: a fall holds at least that, and may be gone.
        last = max([end, *boundaries]) + (not any(each.is_anchor for each in beyond))
        windows[channel, min([start, *boundaries]), last] = advances
    if statuses:
        tables.set_statuses(statuses)
    return windows | _windows(unsettled, now, to_the_end=True)


def _sightings(
    channel: int, advances: list[Advance], filled: Filled, site: Site
) -> Iterator[Sighting]:
    for each in advances:
        if each.has_fallen:
            detail = f"A register fell after {moment(each.start)}, with no swap or rollover."
            yield Sighting(channel, Kind.FALLING_REGISTER, each.start, each.end, detail)
    for each, intervals in filled.disagreeing:
        detail = (
            f"From {moment(each.start)} the registers advanced {amount(each.total, site)}, "
            f"but the intervals add up to {amount(intervals, site)}."
        )
        yield Sighting(channel, Kind.REGISTERS_DISAGREE, each.start, each.end, detail)
    for each in filled.outside_their_hours:
        detail = (
            f"From {moment(each.start)} a register advanced outside its hours, "
            f"if off-peak starts at {site.off_peak_from:%H:%M}."
        )
        yield Sighting(channel, Kind.OFF_PEAK_DISAGREES, each.start, each.end, detail)
