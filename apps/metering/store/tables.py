"""The store's SQL, each statement over a whole batch. Days are the numbers of `grid`."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime

from msgspec import Struct
from msgspec.structs import astuple

from apps.metering.store import grid, months, tails
from apps.metering.store.packing import EMPTY, IntervalData, pack, unpack
from kestrel.core.sql import run

DayKey = tuple[int, int]  # a channel and a day number

DAY_ZERO = f"DATE '{grid.CALENDAR.start}'"
# With `_bounds`, this spares the planner the partitions of all other months.
WITHIN = "day BETWEEN %(first_day)s AND %(last_day)s"


class ChannelState(Struct, gc=False):
    id: int
    version: int = 0
    first_slot: int | None = None
    end_slot: int | None = None
    measured_end_slot: int | None = None
    registers_end_slot: int | None = None
    tail: bytes = b""


def columns(names: str, rows: Iterable[Sequence[object]]) -> dict[str, list[object]]:
    """Some rows, at least one, as a named array for each argument of `unnest`."""
    return dict(zip(names.split(), map(list, zip(*rows, strict=True)), strict=True))


def lock_points(commodities: Mapping[str, str]) -> list[tuple[str, str, date | None]]:
    """Locks these EANs, in order so that none deadlock, and creates the points that are missing.

    The lock is a row of an unlogged table. One on the point itself would go to the write-ahead log.
    """
    eans = sorted(commodities)
    run(
        """
        INSERT INTO metering_lock SELECT unnest(%(eans)s::bigint[])
        ON CONFLICT (ean) DO UPDATE SET ean = excluded.ean WHERE false
        """,
        eans=eans,
    )
    points = run(
        """
        SELECT ean, commodity, estimated_until FROM metering_point
        WHERE ean = ANY(%(eans)s::text[])
        """,
        eans=eans,
    )
    if len(points) < len(eans):
        new = sorted(commodities.keys() - {ean for ean, _, _ in points})
        points += run(
            """
            INSERT INTO metering_point (ean, commodity)
            SELECT * FROM unnest(%(eans)s::text[], %(commodities)s::text[])
            RETURNING ean, commodity, estimated_until
            """,
            **columns("eans commodities", [(ean, str(commodities[ean])) for ean in new]),
        )
    return points


def reopen_estimates(days: Mapping[str, date]) -> None:
    run(
        """
        UPDATE metering_point AS point SET estimated_until = new.day
        FROM unnest(%(eans)s::text[], %(days)s::date[]) AS new (ean, day) WHERE point.ean = new.ean
        """,
        **columns("eans days", days.items()),
    )


def read_channels(ids: list[int]) -> dict[int, ChannelState]:
    rows = run(
        """
        SELECT id, version, first_slot, end_slot, measured_end_slot, registers_end_slot, tail
        FROM metering_channel WHERE id = ANY(%(ids)s::bigint[])
        """,
        ids=ids,
    )
    return {row[0]: ChannelState(*row) for row in rows}


def write_channels(channels: Iterable[ChannelState]) -> None:
    """Their points are locked. `ON CONFLICT` would lock each row once more, and log that."""
    run(
        """
        MERGE INTO metering_channel AS channel
        USING unnest(
            %(ids)s::bigint[], %(versions)s::int[], %(firsts)s::int[], %(ends)s::int[],
            %(measured)s::int[], %(registers)s::int[], %(tails)b::bytea[]
        ) AS new (id, version, first_slot, end_slot, measured, registers, tail)
        ON channel.id = new.id
        WHEN MATCHED THEN UPDATE SET
            version = new.version, first_slot = new.first_slot, end_slot = new.end_slot,
            measured_end_slot = measured, registers_end_slot = registers, tail = new.tail
        WHEN NOT MATCHED THEN INSERT (
            id, ean, direction,
            version, first_slot, end_slot, measured_end_slot, registers_end_slot, tail
        ) VALUES (
            id, lpad((id / 2)::text, 18, '0'), (ARRAY['import', 'export'])[mod(id, 2) + 1],
            version, first_slot, end_slot, measured, registers, tail
        )
        """,
        **columns("ids versions firsts ends measured registers tails", map(astuple, channels)),
    )


def read_days(keys: Sequence[DayKey], *, with_stamps: bool = True) -> IntervalData:
    """In the order asked, each with its tail; a day that is not stored is empty."""
    packed, open_ends = [EMPTY] * len(keys), []
    if keys:
        # LIMIT keeps the planner to one index lookup per day, however stale its statistics.
        rows = run(
            f"""
            SELECT place - 1, end_slot, tail,
                amounts, marks, {"stamps" if with_stamps else "''::bytea"}
            FROM unnest(%(channels)s::bigint[], %(days)s::int[])
                WITH ORDINALITY AS asked (channel, number, place)
            CROSS JOIN LATERAL (
                SELECT * FROM metering_day
                WHERE channel_id = channel AND day = {DAY_ZERO} + number AND {WITHIN} LIMIT 1
            ) AS stored
            LEFT JOIN LATERAL (
                SELECT * FROM metering_channel WHERE id = stored.channel_id AND tail <> '' LIMIT 1
            ) AS open ON true
            """,
            **columns("channels days", keys),
            **_bounds(keys),
        )
        for place, end_slot, tail, *day in rows:
            packed[place] = tuple(day)
            if tail and end_slot <= grid.day_starts()[keys[place][1] + 1]:
                open_ends.append((place, end_slot, tail))
    days = unpack(packed)
    tails.lay_over(days, open_ends)
    return days


def recent_peaks(keys: Sequence[tuple[int, int, int]], *, days: int) -> list[tuple[int, int]]:
    """For each channel, day and limit: of the days before it whose peak is within that limit, how
    many there are and their highest peak."""
    return run(
        f"""
        SELECT found.*
        FROM unnest(%(channels)s::bigint[], %(numbers)s::int[], %(limits)s::int[])
            WITH ORDINALITY AS asked (channel, number, most, place),
        LATERAL (
            SELECT count(*), coalesce(max(peak), 0) FROM metering_day
            WHERE channel_id = channel AND peak <= most AND {WITHIN}
                AND day >= {DAY_ZERO} + number - %(days)s AND day < {DAY_ZERO} + number
        ) AS found
        ORDER BY place
        """,
        days=days,
        **columns("channels numbers limits", keys),
        **_bounds(keys, days_before=days),
    )


def write_days(keys: Sequence[tuple[int, int, int]], days: IntervalData) -> None:
    """Takes the channel, day and channel's version for each row of `days`."""
    months.make_room_for(map(grid.day_of, {day for _, day, _ in keys}))
    run(
        f"""
        INSERT INTO metering_day (channel_id, day, first_version, peak, amounts, marks, stamps)
        SELECT channel, {DAY_ZERO} + number, version, peak, amounts, marks, stamps
        FROM unnest(
            %(channels)s::bigint[], %(days)s::int[], %(versions)s::int[], %(peaks)s::int[],
            %(amounts)b::bytea[], %(marks)b::bytea[], %(stamps)b::bytea[]
        ) AS new (channel, number, version, peak, amounts, marks, stamps)
        ON CONFLICT (channel_id, day) DO UPDATE
        SET peak = excluded.peak, amounts = excluded.amounts,
            marks = excluded.marks, stamps = excluded.stamps
        """,
        **columns("channels days versions", keys),
        **columns("peaks amounts marks stamps", pack(days)),
    )


def keep_revisions(rows: Sequence[tuple[int, int, int]], now: datetime) -> None:
    """Copies the days that are about to be replaced by these versions."""
    run(
        f"""
        INSERT INTO metering_revision
            (channel_id, day, replaced_by_version, replaced_at, amounts, marks, stamps)
        SELECT channel_id, day, version, %(now)s, amounts, marks, stamps
        FROM unnest(%(channels)s::bigint[], %(days)s::int[], %(versions)s::int[])
            AS changed (channel, number, version)
        JOIN metering_day ON channel_id = channel AND day = {DAY_ZERO} + number AND {WITHIN}
        """,
        now=now,
        **columns("channels days versions", rows),
        **_bounds(rows),
    )


def _bounds(keys: Sequence[tuple[int, ...]], *, days_before: int = 0) -> dict[str, date]:
    days = {key[1] for key in keys}
    return {"first_day": grid.day_of(min(days) - days_before), "last_day": grid.day_of(max(days))}


def first_open_day() -> int:
    rows = run(f"SELECT closed_before - {DAY_ZERO} FROM metering_retention")
    return rows[0][0] if rows else 0
