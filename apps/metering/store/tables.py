"""The store's SQL, each statement over a whole batch. Days are the numbers of `grid`."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime

from msgspec import Struct
from msgspec.structs import astuple

from apps.metering.store import grid
from apps.metering.store.channels import direction_of, ean_of
from apps.metering.store.packing import EMPTY, Packed
from kestrel.core.sql import run

DayKey = tuple[int, int]  # a channel and a day number

DAY_ZERO = f"DATE '{grid.CALENDAR.start}'"


class ChannelState(Struct):
    id: int
    version: int = 0
    first_slot: int | None = None
    end_slot: int | None = None
    measured_end_slot: int | None = None
    registers_end_slot: int | None = None


def columns(names: str, rows: Iterable[Sequence[object]]) -> dict[str, list[object]]:
    """Some rows, at least one, as a named array for each argument of `unnest`."""
    return dict(zip(names.split(), map(list, zip(*rows, strict=True)), strict=True))


def lock_points(commodities: Mapping[str, str]) -> list[tuple[str, str, date | None]]:
    """Creates the missing points, then locks all; both in order, so that none deadlock."""
    eans = sorted(commodities)
    run(
        """
        INSERT INTO metering_point (ean, commodity)
        SELECT * FROM unnest(%(eans)s::text[], %(commodities)s::text[]) AS new (ean, commodity)
        WHERE (SELECT ean FROM metering_point WHERE ean = new.ean) IS NULL
        ON CONFLICT DO NOTHING
        """,
        eans=eans,
        commodities=[str(commodities[ean]) for ean in eans],
    )
    return run(
        """
        SELECT ean, commodity, estimated_until FROM metering_point
        WHERE ean = ANY(%(eans)s::text[]) ORDER BY ean FOR NO KEY UPDATE
        """,
        eans=eans,
    )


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
        SELECT id, version, first_slot, end_slot, measured_end_slot, registers_end_slot
        FROM metering_channel WHERE id = ANY(%(ids)s::bigint[])
        """,
        ids=ids,
    )
    return {row[0]: ChannelState(*row) for row in rows}


def write_channels(channels: Iterable[ChannelState]) -> None:
    rows = [(ean_of(each.id), direction_of(each.id), *astuple(each)) for each in channels]
    run(
        """
        INSERT INTO metering_channel (
            ean, direction, id, version, first_slot, end_slot, measured_end_slot, registers_end_slot
        )
        SELECT * FROM unnest(
            %(eans)s::text[], %(directions)s::text[], %(ids)s::bigint[], %(versions)s::int[],
            %(firsts)s::int[], %(ends)s::int[], %(measured)s::int[], %(registers)s::int[]
        )
        ON CONFLICT (id) DO UPDATE SET
            version = excluded.version,
            first_slot = excluded.first_slot,
            end_slot = excluded.end_slot,
            measured_end_slot = excluded.measured_end_slot,
            registers_end_slot = excluded.registers_end_slot
        """,
        **columns("eans directions ids versions firsts ends measured registers", rows),
    )


def read_days(keys: Sequence[DayKey], *, with_stamps: bool = True) -> list[Packed]:
    """In the order asked; a day that is not stored is empty."""
    days = [EMPTY] * len(keys)
    if keys:
        # LIMIT keeps the planner to one index lookup per day, however stale its statistics.
        rows = run(
            f"""
            SELECT place, amounts, marks, {"stamps" if with_stamps else "''::bytea"}
            FROM unnest(%(channels)s::bigint[], %(days)s::int[])
                WITH ORDINALITY AS asked (channel, number, place),
            LATERAL (
                SELECT * FROM metering_day
                WHERE channel_id = channel AND day = {DAY_ZERO} + number LIMIT 1
            ) AS stored
            """,
            **columns("channels days", keys),
        )
        for row in rows:
            days[row[0] - 1] = row[1:]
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
            WHERE channel_id = channel AND peak <= most
                AND day >= {DAY_ZERO} + number - %(days)s AND day < {DAY_ZERO} + number
        ) AS found
        ORDER BY place
        """,
        days=days,
        **columns("channels numbers limits", keys),
    )


def write_days(rows: Sequence[tuple[int, int, int, int | None, bytes, bytes, bytes]]) -> None:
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
        **columns("channels days versions peaks amounts marks stamps", rows),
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
        JOIN metering_day ON channel_id = channel AND day = {DAY_ZERO} + number
        """,
        now=now,
        **columns("channels days versions", rows),
    )
