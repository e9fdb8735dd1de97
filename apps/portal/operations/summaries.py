"""Keeping the day summaries. Measurements that go on where a summary ends are added to it. After
anything else the day is added up afresh from the store, so an event that comes twice does no harm.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from functools import lru_cache

from django.utils import timezone
from msgspec import Struct
from msgspec.structs import astuple

from apps.metering.events import ReadingReceived
from apps.metering.queries import QUARTER, Direction, readings_kept_from
from apps.portal.models import DaySummary
from apps.portal.queries.store import EanDay, fresh_summaries, stored_days
from apps.portal.sums import COLUMNS
from kestrel.core import sql
from kestrel.core.periods import midnight

STORED = ["import_quarters", "export_quarters", *COLUMNS]


UPSERT = f"""
    INSERT INTO portal_daysummary (ean, day, measured_until, {", ".join(STORED)})
    SELECT ean, day,
        timezone(%(zone)s::text, day::timestamp)
            + nullif(greatest(import_quarters, export_quarters), 0) * interval '15 minutes',
        {", ".join(STORED)}
    FROM unnest(
        %(eans)s::text[], %(days)s::date[],
        {", ".join(f"%({column})s::bigint[]" for column in STORED)}
    ) AS fresh (ean, day, {", ".join(STORED)})
    ON CONFLICT (ean, day) DO UPDATE SET measured_until = excluded.measured_until,
        {", ".join(f"{column} = excluded.{column}" for column in STORED)}
"""

# Each of the two statements that take growth returns the days that it has dealt with.
GROWTH = """
    unnest(
        %(eans)s::text[], %(days)s::date[], %(midnights)s::bigint[],
        %(import_start)s::int[], %(import_end)s::int[], %(imported)s::bigint[],
        %(export_start)s::int[], %(export_end)s::int[], %(exported)s::bigint[]
    ) AS new (
        ean, day, midnight, import_start, import_end, imported, export_start, export_end, exported
    )
"""
GROWN_UNTIL = f"to_timestamp(midnight + greatest(import_end, export_end) * {QUARTER.seconds})"
BEGIN = f"""
    INSERT INTO portal_daysummary (ean, day, measured_until, {", ".join(STORED)})
    SELECT ean, day, {GROWN_UNTIL},
        import_end, export_end, imported, exported, import_end, 0, 0, 0, 0, 0, 0
    FROM {GROWTH}
    ON CONFLICT DO NOTHING RETURNING ean, day
"""
# In a day with estimates, a measurement also changes how those count. The conditions are one
# CASE, or the planner takes that one for rare and reads the whole table to find such days.
EXTEND = f"""
    UPDATE portal_daysummary AS kept SET
        measured_until = greatest(measured_until, {GROWN_UNTIL}),
        measured_import = measured_import + imported,
        measured_export = measured_export + exported,
        measured_intervals = measured_intervals + import_end - import_start,
        import_quarters = greatest(import_quarters, import_end),
        export_quarters = greatest(export_quarters, export_end)
    FROM {GROWTH} WHERE (kept.ean, kept.day) = (new.ean, new.day)
        AND CASE WHEN estimated_intervals + beyond_intervals = 0
            THEN (import_end = 0 OR import_start = import_quarters)
             AND (export_end = 0 OR export_start = export_quarters) END
    RETURNING new.ean, new.day
"""


class Growth(Struct, gc=False):
    """Measurements without a gap, in quarters into their day. An end of 0 means none."""

    import_start: int = 0
    import_end: int = 0
    imported: int = 0
    export_start: int = 0
    export_end: int = 0
    exported: int = 0

    def take(self, event: ReadingReceived) -> bool:
        """Whether the event goes on from here. If not, this is of no further use."""
        start = _quarters_into(event.day, event.starts_at)
        end, amount = start + len(event.values), sum(event.values)
        if event.direction is Direction.IMPORT:
            if not self.import_end:
                self.import_start = self.import_end = start
            follows, self.import_end = start == self.import_end, end
            self.imported += amount
        else:
            if not self.export_end:
                self.export_start = self.export_end = start
            follows, self.export_end = start == self.export_end, end
            self.exported += amount
        return follows and "e" not in event.qualities and "-" not in event.qualities


@lru_cache(maxsize=1024)
def _quarters_into(day: date, instant: datetime) -> int:
    return (instant - midnight(day)) // QUARTER


def follow_readings(events: Iterable[ReadingReceived]) -> None:
    grown: dict[EanDay, Growth] = {}
    afresh: set[EanDay] = set()
    for event in events:
        if not grown.setdefault(day := (event.ean, event.day), Growth()).take(event):
            afresh.add(day)
    for day in afresh:
        del grown[day]
    firsts = [day for day, each in grown.items() if not (each.import_start or each.export_start)]
    for day in _apply(BEGIN, {day: grown[day] for day in firsts}):
        del grown[day]
    for day in _apply(EXTEND, grown):
        del grown[day]
    summarise([*afresh, *grown])


def _apply(statement: str, grown: Mapping[EanDay, Growth]) -> list[EanDay]:
    if not grown:
        return []
    eans, days = map(list, zip(*grown, strict=True))
    midnights = {day: int(midnight(day).timestamp()) for day in set(days)}
    columns = map(list, zip(*map(astuple, grown.values()), strict=True))
    return sql.run(
        statement,
        eans=eans,
        days=days,
        midnights=[midnights[day] for day in days],
        **dict(zip(Growth.__struct_fields__, columns, strict=True)),
    )


def summarise(days: Iterable[EanDay]) -> None:
    """One read and one write for some thousands of days.

    The bus gives an EAN to one worker at a time, so an older reading never overwrites a newer one.
    """
    for fresh in fresh_summaries(sorted(set(days))):
        sql.run(
            UPSERT,
            zone=timezone.get_default_timezone_name(),
            eans=[ean for ean, _ in fresh.days],
            days=[day for _, day in fresh.days],
            **dict(zip(STORED, [*fresh.quarters, *fresh.tallies.T.tolist()], strict=True)),
        )


def rebuild_summaries(eans: Sequence[str]) -> None:
    DaySummary.objects.filter(ean__in=eans, day__gte=readings_kept_from()).delete()
    summarise(stored_days(eans))
