"""The SQL of register readings, each statement over a whole batch."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from apps.metering.registers.advances import Reading
from apps.metering.store import grid
from apps.metering.store.buffer import Span
from apps.metering.store.codes import Source
from apps.metering.store.tables import columns
from kestrel.core.sql import run

Moment = tuple[int, datetime]  # a channel, and when it was read
Key = tuple[int, datetime, int]  # and the meter


class Row(NamedTuple):
    channel: int
    read_at: datetime
    meter: int
    recorded_at: datetime
    total: int
    normal: int | None
    off_peak: int | None

    @property
    def key(self) -> Key:
        return self.channel, self.read_at, self.meter

    @property
    def registers(self) -> tuple[int, ...]:
        return tuple(
            -1 if each is None else each for each in (self.total, self.normal, self.off_peak)
        )


def read_current(keys: Iterable[Key]) -> tuple[dict[Key, tuple[int, Row]], set[Moment]]:
    """With the id of each; and those of their moments that have an agreed reading, of any meter."""
    rows = run(
        """
        SELECT id, channel_id, read_at, meter_id, recorded_at, total, normal, off_peak,
            source = %(market)s AND status <> 'discarded'
        FROM unnest(%(channels)s::bigint[], %(instants)s::timestamptz[], %(meters)s::bigint[])
            AS asked (channel, at, meter),
        LATERAL (
            SELECT * FROM metering_registerreading
            WHERE (channel_id, read_at) = (channel, at) AND status <> 'replaced'
                AND (meter_id = meter OR source = %(market)s)
            OFFSET 0 -- one lookup in the index for each
        ) AS stored
        """,
        market=Source.MARKET.value,
        **columns("channels instants meters", keys),
    )
    current = {row[1:4]: (row[0], Row(*row[1:-1])) for row in rows}
    return current, {row[1:3] for row in rows if row[-1]}


def insert(rows: Sequence[Row], source: int) -> None:
    run(
        """
        INSERT INTO metering_registerreading (
            channel_id, read_at, meter_id, recorded_at, total, normal, off_peak,
            source, status, restarts, is_anchor
        )
        SELECT *, %(source)s, 'counted', false, true FROM unnest(
            %(channels)s::bigint[], %(instants)s::timestamptz[], %(meters)s::bigint[],
            %(recorded)s::timestamptz[], %(totals)s::bigint[],
            %(normal)s::bigint[], %(off_peak)s::bigint[]
        )
        """,
        source=source,
        **columns("channels instants meters recorded totals normal off_peak", rows),
    )


def touch(rows: Sequence[tuple[int, datetime]]) -> None:
    run(
        """
        UPDATE metering_registerreading AS reading SET recorded_at = new.at
        FROM unnest(%(ids)s::bigint[], %(instants)s::timestamptz[]) AS new (id, at)
        WHERE reading.id = new.id
        """,
        **columns("ids instants", rows),
    )


def set_statuses(rows: Sequence[tuple[int, str, bool]]) -> None:
    run(
        """
        UPDATE metering_registerreading AS reading SET status = new.status, is_anchor = new.anchor
        FROM unnest(%(ids)s::bigint[], %(statuses)s::text[], %(anchors)s::bool[])
            AS new (id, status, anchor)
        WHERE reading.id = new.id
        """,
        **columns("ids statuses anchors", rows),
    )


def read_around(spans: Sequence[Span], *, to_the_end: bool = False) -> dict[int, list[Reading]]:
    """Each span's readings, from two anchors before it to two after it.

    Two, since a zero that was taken for a rollover can turn out to be false.
    """
    half = grid.QUARTER / 2
    asked = [
        (id, grid.start_of(start) - half, grid.start_of(end) + half) for id, start, end in spans
    ]
    rows = run(
        """
        SELECT channel, reading.id, serial, coalesce(installed.multiplier, meter.multiplier),
            CASE WHEN installed IS NULL THEN meter.digits ELSE installed.digits END,
            read_at, total, normal, off_peak, restarts, status, is_anchor,
            read_at IS NOT DISTINCT FROM installed_at
        FROM unnest(%(channels)s::bigint[], %(starts)s::timestamptz[], %(ends)s::timestamptz[])
            AS asked (channel, starts_at, ends_at),
        LATERAL (
            SELECT * FROM metering_registerreading
            WHERE channel_id = channel AND status NOT IN ('replaced', 'discarded')
                AND read_at >= coalesce((
                    SELECT read_at FROM metering_registerreading
                    WHERE channel_id = channel AND is_anchor AND read_at < starts_at
                    ORDER BY read_at DESC OFFSET 1 LIMIT 1
                ), '-infinity')
                AND read_at <= coalesce((
                    SELECT read_at FROM metering_registerreading
                    WHERE channel_id = channel AND is_anchor AND read_at >= ends_at AND %(bounded)s
                    ORDER BY read_at OFFSET 1 LIMIT 1
                ), 'infinity')
            ORDER BY read_at
        ) AS reading JOIN metering_meter AS meter ON meter.id = meter_id
        LEFT JOIN LATERAL (
            -- Without a serial number it is of the last meter put in, however long ago.
            SELECT multiplier, digits FROM metering_meter
            WHERE meter.serial = '' AND ean = meter.ean AND installed_at < read_at
            ORDER BY installed_at DESC LIMIT 1
        ) AS installed ON true
        """,
        bounded=not to_the_end,
        **columns("channels starts ends", asked),
    )
    readings = defaultdict(list)
    for channel, *reading in rows:
        readings[channel].append(Reading(*reading))
    return readings
