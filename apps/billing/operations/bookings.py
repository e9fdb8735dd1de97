"""Noting which months' readings have changed, and at which version."""

from collections.abc import Iterable, Sequence
from datetime import date

from apps.metering.events import ReadingReceived
from apps.metering.queries import Direction, extents
from kestrel.core.sql import run

BOOK = """
INSERT INTO billing_booking AS booked (ean, month, import_version, export_version)
SELECT ean, date_trunc('month', day::timestamp),
       max(version * (NOT export)::int), max(version * export::int)
FROM unnest(%(eans)s::bigint[], %(days)s::date[], %(exports)s::bool[], %(versions)s::int[])
    AS changed (ean, day, export, version)
GROUP BY 1, 2 ORDER BY 1, 2
ON CONFLICT (ean, month) DO UPDATE SET
    import_version = greatest(booked.import_version, excluded.import_version),
    export_version = greatest(booked.export_version, excluded.export_version)
"""


def book(events: Iterable[ReadingReceived]) -> None:
    _book([(each.ean, each.day, each.direction, each.version) for each in events])


def book_everything(eans: Sequence[str]) -> None:
    """As if every month had just changed, so that the next bill run sums them all afresh."""
    _book(
        [
            (ean, month.start, direction, extent.version)
            for (ean, direction), extent in extents(eans).items()
            for month in extent.period.months()
        ]
    )


def _book(changes: Sequence[tuple[str, date, Direction, int]]) -> None:
    if changes:
        eans, days, directions, versions = zip(*changes, strict=True)
        exports = [each == Direction.EXPORT for each in directions]
        run(
            BOOK,
            eans=list(map(int, eans)),
            days=list(days),
            exports=exports,
            versions=list(versions),
        )
