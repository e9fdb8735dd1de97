"""The day table has a partition for each month, which appears when its first day is written."""

from collections.abc import Iterable
from contextlib import closing
from datetime import date, datetime

from django.db import connection

from kestrel.core.periods import DAY
from kestrel.core.sql import run

NAME = "metering_day_%Y_%m"

# Days are rewritten as they fill. A share of a table this large is never reached in time, so
# vacuum goes by an absolute number of dead rows.
STORAGE = """
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000,
    autovacuum_vacuum_cost_delay = 0
"""
MISSING = "SELECT name FROM unnest(%(names)s::text[]) AS name WHERE to_regclass(name) IS NULL"


def make_room_for(days: Iterable[date]) -> None:
    """A second connection commits each new month at once, so that nobody waits for this upload.

    Attaching a table, unlike creating it as a partition, holds up no reader or writer.
    """
    months = {format(month, NAME): month for month in {day.replace(day=1) for day in days}}
    if not (missing := [name for (name,) in run(MISSING, names=sorted(months))]):
        return
    with closing(connection.copy()) as side, side.cursor() as cursor:
        for name in missing:
            start, end = months[name], (months[name] + 31 * DAY).replace(day=1)
            cursor.execute("BEGIN")
            cursor.execute("LOCK TABLE ONLY metering_day IN SHARE UPDATE EXCLUSIVE MODE")
            cursor.execute("SELECT to_regclass(%s) IS NULL", [name])
            if cursor.fetchone()[0]:
                cursor.execute(f"CREATE TABLE {name} (LIKE metering_day) WITH ({STORAGE})")
                cursor.execute(
                    f"ALTER TABLE metering_day ATTACH PARTITION {name}"
                    f" FOR VALUES FROM ('{start}') TO ('{end}')"
                )
            cursor.execute("COMMIT")
    # A transaction learns of new partitions only when it takes a lock that it does not yet have.
    run(f"LOCK TABLE {', '.join(missing)} IN ROW EXCLUSIVE MODE")


def stored_months() -> list[date]:
    """The first day of each, in order."""
    rows = run("SELECT relid::text FROM pg_partition_tree('metering_day') WHERE isleaf")
    return sorted(datetime.strptime(name, NAME).date() for (name,) in rows)  # noqa: DTZ007
