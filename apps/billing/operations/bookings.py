"""Noting which months' readings have changed, and at which version."""

from collections.abc import Iterable, Sequence
from datetime import date

from apps.metering.events import ReadingReceived
from apps.metering.queries import Direction, extents
from kestrel.core.sql import run

# The bus gives an EAN to one worker at a time, so no row needs the lock of an `ON CONFLICT`.
BOOK = """
MERGE INTO billing_booking AS booked
USING (
    SELECT ean, date_trunc('month', day::timestamp)::date AS month,
           max(version * (NOT export)::int) AS imported, max(version * export::int) AS exported
    FROM unnest(%(eans)s::bigint[], %(days)s::date[], %(exports)s::bool[], %(versions)s::int[])
        AS changed (ean, day, export, version)
    GROUP BY 1, 2
) AS new ON (booked.ean, booked.month) = (new.ean, new.month)
WHEN MATCHED THEN UPDATE SET
    import_version = greatest(import_version, imported),
    export_version = greatest(export_version, exported)
WHEN NOT MATCHED THEN INSERT (ean, month, import_version, export_version)
    VALUES (ean, month, imported, exported)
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
        exports = list(map(Direction.EXPORT.__eq__, directions))
        run(
            BOOK,
            eans=list(eans),
            days=list(days),
            exports=exports,
            versions=list(versions),
        )
