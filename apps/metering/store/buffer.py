"""A working copy of some days: lock, load, change as arrays, and save with its events.

However many meters it holds, a buffer takes the same few statements.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta

import numpy as np

from apps.metering.store import grid, tables
from apps.metering.store.changes import Change, changes_between
from apps.metering.store.channels import channels_of, ean_of
from apps.metering.store.grid import LONGEST_DAY, Integers
from apps.metering.store.packing import pack, unpack
from apps.metering.store.tables import ChannelState, DayKey
from kestrel.events.bus import publish

Span = tuple[int, int, int]  # a channel, its first slot and the slot after its last

# New data is a better basis for the estimates of this many days before it.
REESTIMATED = timedelta(days=7)
PORTION = 1_000_000  # slots


class DayBuffer:
    def __init__(self, commodities: Mapping[str, str], *, estimating: bool = False) -> None:
        """Locks these EANs until the transaction ends; a new one gets the commodity given."""
        points = tables.lock_points(commodities)
        self.commodities = {ean: commodity for ean, commodity, _ in points}
        self._estimated_until = {ean: until for ean, _, until in points if until and not estimating}
        self.channels = tables.read_channels([id for ean in commodities for id in channels_of(ean)])
        self._empty()

    def channel(self, id: int) -> ChannelState:
        return self.channels.setdefault(id, ChannelState(id))

    def in_portions(self, spans: Iterable[Span], *, now: datetime) -> Iterator[Span]:
        """Yields the spans with their days loaded, and saves in between to bound the memory."""
        portions: dict[int, list[Span]] = {}
        size = 0
        for span in spans:
            portions.setdefault(size // PORTION, []).append(span)
            size += span[2] - span[1]
        for number, portion in portions.items():
            if number:
                self.save(now=now)
            self._load([key for span in portion for key in _days_in(span)])
            yield from portion

    def span(self, channel: int, start: int, end: int) -> Integers:
        return self.places(np.full(end - start, channel), np.arange(start, end))

    def places(self, channels: Integers, slots: Integers) -> Integers:
        """Where these slots lie in `data`. Loading days replaces `data`, so ask first."""
        days = grid.days_of(slots)
        starts_row = (np.diff(channels, prepend=-1) != 0) | (np.diff(days, prepend=-1) != 0)
        keys = list(zip(channels[starts_row].tolist(), days[starts_row].tolist(), strict=True))
        self._load(keys)
        rows = np.array([self._rows[key] for key in keys], np.int64)[np.cumsum(starts_row) - 1]
        places: Integers = rows * LONGEST_DAY + slots - grid.day_starts()[days]
        return places

    def changes(self) -> list[Change]:
        return changes_between(self._stored.by_day(), self.data.by_day(), list(self._rows))

    def save(self, *, now: datetime) -> None:
        """Writes what differs, and publishes what changed. The buffer is empty again."""
        changes = self.changes()
        if changes:
            self._raise_versions(changes, now)
        self._write_days()
        self._reopen_estimates(changes)
        publish(*(each.as_event(self.channels[each.channel].version) for each in changes))
        self._empty()

    def _empty(self) -> None:
        self.data = self._stored = unpack([])
        self._rows: dict[DayKey, int] = {}

    def _load(self, keys: list[DayKey]) -> None:
        new = sorted(set(keys) - self._rows.keys())
        if new:
            self._rows |= {key: row for row, key in enumerate(new, len(self._rows))}
            loaded = unpack(tables.read_days(new))
            self._stored, self.data = self._stored + loaded, self.data + loaded

    def _raise_versions(self, changes: list[Change], now: datetime) -> None:
        changed = {each.channel: self.channel(each.channel) for each in changes}
        revised = [
            (each.channel, each.day, changed[each.channel].version + 1)
            for each in changes
            if each.start < (changed[each.channel].end_slot or 0)
        ]
        for channel in changed.values():
            channel.version += 1
        for each in changes:
            channel = changed[each.channel]
            channel.first_slot = min(channel.first_slot or each.start, each.start)
            channel.end_slot = max(channel.end_slot or 0, each.end)
            channel.measured_end_slot = (
                max(channel.measured_end_slot or 0, each.measured_end) or None
            )
        tables.write_channels(list(changed.values()))
        if revised:
            tables.keep_revisions(revised, now)

    def _write_days(self) -> None:
        """A duplicate changes nothing that shows, but its later `recordedAt` has to be kept."""
        old, new, keys = self._stored.by_day(), self.data.by_day(), list(self._rows)
        differs = (old.stamps != new.stamps) | (old.codes != new.codes) | (old.values != new.values)
        rows = np.flatnonzero(differs.any(axis=1))
        if len(rows):
            tables.write_days(
                [
                    (*keys[row], self.channels[keys[row][0]].version, *packed)
                    for row, packed in zip(rows.tolist(), pack(new[rows]), strict=True)
                ]
            )

    def _reopen_estimates(self, changes: list[Change]) -> None:
        reopened = {}
        for each in changes:
            ean, day = ean_of(each.channel), grid.day_of(each.day)
            if day < self._estimated_until.get(ean, day):
                reopened[ean] = self._estimated_until[ean] = day - REESTIMATED
        if reopened:
            tables.reopen_estimates(reopened)


def _days_in(span: Span) -> Iterator[DayKey]:
    channel, start, end = span
    first, last = grid.days_of(np.array([start, end - 1])).tolist()
    return ((channel, day) for day in range(first, last + 1))
