"""How many bytes PostgreSQL spends, indexes included."""

from django.db import connection

from benchmarks.harness import report
from kestrel.core.periods import Period

STORE, EVENTS = r"metering\_%", r"events\_%"


class Growth:
    """From its making until `report`. It leaves Kestrel's tables as they are."""

    def __init__(self) -> None:
        self._store, self._events = _size(STORE), _size(EVENTS)

    def report(self, days: Period, readings: int, *, store_at_most: float) -> None:
        loose, events = _size(STORE) - self._store, _size(EVENTS) - self._events
        at_rest = _size_of_a_copy(days)
        report("Reading store at rest", at_rest / readings, "B/reading", at_most=store_at_most)
        report("  with dead rows, whose room later days reuse", loose / readings, "B/reading")
        report("Event log", events / readings, "B/reading")


def log_position() -> int:
    return _number("SELECT pg_current_wal_lsn() - '0/0'")


def _size_of_a_copy(days: Period) -> int:
    """Of these days' rows and their index, without dead rows."""
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE TABLE at_rest AS SELECT * FROM metering_day WHERE day >= %s AND day < %s",
            [days.start, days.end],
        )
        cursor.execute("ALTER TABLE at_rest ADD PRIMARY KEY (channel_id, day)")
        size = _size("at_rest")
        cursor.execute("DROP TABLE at_rest")
    return size


def _size(pattern: str) -> int:
    sizes = "SELECT sum(pg_total_relation_size(tablename::text)) FROM pg_tables"
    return _number(f"{sizes} WHERE tablename LIKE %s", pattern)


def _number(query: str, *values: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(query, values or None)
        return int(cursor.fetchone()[0])
