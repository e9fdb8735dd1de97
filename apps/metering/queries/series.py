"""Readings over a period, for many connections at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from apps.metering.queries.sites import UNKNOWN_SITE, sites_of
from apps.metering.store import codes, grid, tails
from apps.metering.store.channels import Direction, channel_of
from apps.metering.store.codes import Quality
from apps.metering.store.grid import Integers, Mask
from apps.metering.store.packing import CODE, VALUE
from kestrel.core.periods import Period
from kestrel.core.sql import run

Versions = tuple[int, int]  # of an EAN's import and export channel; 0 before its first reading

CURRENT_DAYS = """
    SELECT day, amounts, marks, true AS is_current FROM metering_day
    WHERE channel_id = asked.id AND day >= %(start)s AND day < %(end)s
"""
EARLIER_DAYS = """
    SELECT day, coalesce(old.amounts, new.amounts) amounts, coalesce(old.marks, new.marks) marks,
        old.marks IS NULL AS is_current
    FROM metering_day AS new LEFT JOIN LATERAL (
        SELECT amounts, marks FROM metering_revision
        WHERE channel_id = asked.id AND day = new.day AND replaced_by_version > asked.version
        ORDER BY replaced_by_version LIMIT 1
    ) AS old ON true
    WHERE channel_id = asked.id AND day >= %(start)s AND day < %(end)s
        AND first_version <= asked.version
"""
MEASURED_COMMODITIES = "SELECT ean, commodity FROM metering_point WHERE ean = ANY(%(eans)s::text[])"


@dataclass(frozen=True, slots=True)
class Series:
    """One direction: a row per EAN, and a column per slot of the period."""

    values: Integers  # Wh or litres as int32, so sum with dtype=np.int64; 0 where missing
    qualities: NDArray[np.uint8]  # of `Quality`
    missing: Mask  # never true before an EAN's first export, when it exports nothing
    held: Mask  # kept, but not to be billed until staff decide
    versions: list[int]

    @property
    def estimated(self) -> Mask:
        mask: Mask = self.qualities == Quality.ESTIMATED
        return mask

    @property
    def coarse(self) -> Mask:
        """Spread from more than an hour: too coarse for a dynamic price."""
        mask: Mask = self.qualities == Quality.COARSE
        return mask


@dataclass(frozen=True, slots=True)
class Usage:
    eans: Sequence[str]
    period: Period
    imports: Series
    exports: Series

    @property
    def versions(self) -> dict[str, Versions]:
        pairs = zip(self.imports.versions, self.exports.versions, strict=True)
        return dict(zip(self.eans, pairs, strict=True))


def read_usage(
    eans: Sequence[str], period: Period, *, as_of: Mapping[str, Versions] | None = None
) -> Usage:
    """The values and their versions come from one statement, so from one snapshot.

    `as_of` takes earlier `Usage.versions`, and gives the values of that time. Quarter-hours
    that were added later, at the very end of a channel, may show too.
    """
    channels = [channel_of(ean, direction) for direction in Direction for ean in eans]
    earlier = [as_of[ean][side] if as_of else 0 for side in range(2) for ean in eans]
    slots, offsets = grid.slots_of(period), grid.day_offsets(period)
    rows = run(
        f"""
        SELECT place, channel.version, first_slot, end_slot, tail, days.*
        FROM unnest(%(channels)s::bigint[], %(versions)s::int[])
            WITH ORDINALITY AS asked (id, version, place)
        JOIN metering_channel AS channel USING (id),
        LATERAL (
            SELECT string_agg(amounts, ''), string_agg(marks, ''),
                   -- Only with gaps does it matter where each day goes.
                   CASE WHEN sum(length(marks)) < %(slots)s
                       THEN ARRAY[array_agg(day - %(start)s), array_agg(length(marks))] END,
                   max(day) FILTER (WHERE is_current) - %(start)s
            FROM ({EARLIER_DAYS if as_of else CURRENT_DAYS} ORDER BY day) AS found
        ) AS days
        """,
        channels=channels,
        versions=earlier,
        start=period.start,
        end=period.end,
        slots=len(slots),
    )
    values = np.zeros((len(channels), len(slots)), VALUE)
    slot_codes = np.zeros(values.shape, CODE)
    versions, firsts = [0] * len(channels), np.full(len(channels), slots.stop)
    open_ends = []
    for place, version, first_slot, end, tail, amounts, stored_codes, days, last in rows:
        row = place - 1
        versions[row], firsts[row] = version, first_slot or slots.stop
        if stored_codes:
            stored = grid.ranges(offsets[days[0]], np.array(days[1])) if days else slice(None)
            values[row, stored] = np.frombuffer(amounts, VALUE)
            slot_codes[row, stored] = np.frombuffer(stored_codes, CODE)
        if tail and last is not None and end - slots.start <= offsets[last + 1]:
            open_ends.append((row, end, tail))
    tail_rows, tail_slots, newest = tails.unpack(open_ends)
    where = tail_rows, tail_slots - slots.start
    values[where], slot_codes[where] = newest.values, newest.codes

    firsts[: len(eans)] = slots.start
    qualities = codes.qualities_of(slot_codes)
    missing = qualities == Quality.MISSING.value
    for row in np.flatnonzero(firsts > slots.start).tolist():
        missing[row, : firsts[row] - slots.start] = False
    held = values > np.tile(_limits(eans), 2)[:, np.newaxis]
    held[held] = slot_codes[held] & codes.APPROVED == 0
    held |= slot_codes == codes.WITHHELD
    if as_of:
        versions = earlier
    imports, exports = (
        Series(values[half], qualities[half], missing[half], held[half], versions[half])
        for half in (slice(len(eans)), slice(len(eans), None))
    )
    return Usage(eans, period, imports, exports)


def _limits(eans: Sequence[str]) -> Integers:
    """Judged when read, so that it also covers what came before the connection was registered.

    Nothing can be billed of what came then in the wrong unit.
    """
    sites = sites_of(eans)
    measured = dict(run(MEASURED_COMMODITIES, eans=list(sites)))
    wrong = {ean for ean, commodity in measured.items() if commodity != sites[ean].commodity}
    limits = [0 if ean in wrong else sites.get(ean, UNKNOWN_SITE).impossible_above for ean in eans]
    return np.array(limits, VALUE)
