"""A working copy of some days: lock, load, change as arrays, and save with its events.

However many meters it holds, a buffer takes the same few statements.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime, timedelta

import numpy as np

from apps.metering.store import grid, tables, tails
from apps.metering.store.appending import Addition, split_additions
from apps.metering.store.changes import Change, changes_between
from apps.metering.store.channels import channels_of, ean_of
from apps.metering.store.grid import LONGEST_DAY, Integers
from apps.metering.store.packing import EMPTY, unpack
from apps.metering.store.spreading import Incoming
from apps.metering.store.tables import ChannelState, DayKey
from kestrel.events.bus import publish

Span = tuple[int, int, int]  # a channel, its first slot and the slot after its last

# New data is a better basis for the estimates of this many days before it.
REESTIMATED = timedelta(days=7)
PORTION = 1_000_000  # slots


class DayBuffer:
    _additions: list[Addition]

    def __init__(self, commodities: Mapping[str, str], *, estimating: bool = False) -> None:
        """Locks these EANs until the transaction ends; a new one gets the commodity given."""
        points = tables.lock_points(commodities)
        self.commodities = {ean: commodity for ean, commodity, _ in points}
        self._estimated_until = {ean: until for ean, _, until in points if until and not estimating}
        self.channels = tables.read_channels([id for ean in commodities for id in channels_of(ean)])
        self.first_open_day = tables.first_open_day()  # changes to earlier days are left out
        self._empty()

    def channel(self, id: int) -> ChannelState:
        return self.channels.get(id) or self.channels.setdefault(id, ChannelState(id))

    def append(self, incoming: Incoming) -> Incoming:
        """Takes what only adds to the end of a channel, and returns the rest.

        Save before anything else is done with the channels that it took.
        """
        loaded = {channel for channel, _ in self._rows}
        self._additions, rest = split_additions(incoming, self.channels, but=loaded)
        return rest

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
        closed = np.flatnonzero([day < self.first_open_day for _, day in self._rows])
        self.data.by_day()[closed] = self._stored.by_day()[closed]
        return changes_between(self._stored.by_day(), self.data.by_day(), list(self._rows))

    def save(self, *, now: datetime) -> None:
        """Writes what differs, and publishes what changed. The buffer is empty again."""
        merged, rewritten = self.changes(), self._rewritten_days()
        folded = {id for id, _ in rewritten if self.channel(id).tail}
        self._fold(folded)
        self._keep_revisions(merged, now)
        changes = sorted(merged + [each.change for each in self._additions])
        self._raise_versions(changes)
        if rewritten:
            keys = [(id, day, self.channels[id].version) for id, day in rewritten]
            tables.write_days(keys, self.data.by_day()[np.array(list(rewritten.values()))])
        self._grow_tails()
        if written := folded.union([each.channel for each in changes]):
            tables.write_channels([self.channels[id] for id in sorted(written)])
        self._reopen_estimates(changes)
        publish(*[each.as_event(self.channels[each.channel].version) for each in changes])
        self._empty()

    def _empty(self) -> None:
        self.data = self._stored = unpack([])
        self._rows: dict[DayKey, int] = {}
        self._additions = []

    def _load(self, keys: list[DayKey]) -> None:
        new = sorted(set(keys) - self._rows.keys())
        if new:
            self._rows |= {key: row for row, key in enumerate(new, len(self._rows))}
            loaded = tables.read_days(new)
            self._stored, self.data = self._stored + loaded, self.data + loaded

    def _rewritten_days(self) -> dict[DayKey, int]:
        """A duplicate changes nothing that shows, but its later `recordedAt` has to be kept."""
        old, new, keys = self._stored.by_day(), self.data.by_day(), list(self._rows)
        differs = (old.stamps != new.stamps) | (old.codes != new.codes) | (old.values != new.values)
        return {keys[row]: row for row in np.flatnonzero(differs.any(axis=1)).tolist()}

    def _keep_revisions(self, changes: list[Change], now: datetime) -> None:
        revised = [
            (each.channel, each.day, self.channel(each.channel).version + 1)
            for each in changes
            if each.start < (self.channel(each.channel).end_slot or 0)
        ]
        if revised:
            tables.keep_revisions(revised, now)

    def _raise_versions(self, changes: list[Change]) -> None:
        for id in {each.channel for each in changes}:
            self.channel(id).version += 1
        for each in changes:
            channel = self.channels[each.channel]
            if each.start < (channel.first_slot or each.end):
                channel.first_slot = each.start
            if each.end > (channel.end_slot or 0):
                channel.end_slot = each.end
            if each.measured_end > (channel.measured_end_slot or 0):
                channel.measured_end_slot = each.measured_end

    def _grow_tails(self) -> None:
        for each in self._additions:
            channel = self.channels[each.change.channel]
            channel.tail = each.records + channel.tail
        due = [each for each in self._additions if not each.can_wait]
        self._fold([each.change.channel for each in due if each.opens_day], into_new_days=True)
        self._fold([each.change.channel for each in due if not each.opens_day])

    def _fold(self, ids: Collection[int], *, into_new_days: bool = False) -> None:
        """Moves these channels' tails into their days, which no reader can tell."""
        if not ids:
            return
        channels = [self.channels[id] for id in ids]
        open_ends = [(row, each.end_slot or 0, each.tail) for row, each in enumerate(channels)]
        numbers = grid.days_of(np.array([end - 1 for _, end, _ in open_ends])).tolist()
        keys = [(each.id, day, each.version) for each, day in zip(channels, numbers, strict=True)]
        if into_new_days:
            days = unpack([EMPTY] * len(keys))
        else:
            days = tables.read_days([key[:2] for key in keys])
        tails.lay_over(days, open_ends)
        tables.write_days(keys, days.by_day())
        for each in channels:
            each.tail = b""

    def _reopen_estimates(self, changes: list[Change]) -> None:
        if not self._estimated_until:
            return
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
