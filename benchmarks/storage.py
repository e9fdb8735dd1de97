"""How many bytes PostgreSQL spends, indexes included."""

from collections.abc import Callable

from django.db import connection

from benchmarks.harness import report

STORE, EVENTS = r"metering\_%", r"events\_%"


class Growth:
    """From its making until `report`."""

    def __init__(self) -> None:
        self._store, self._events = _packed(STORE), _packed(EVENTS)
        self._log = _log_position()

    def apart(self, baseline: Callable[[], float]) -> float:
        """Runs it without counting what it logs."""
        before = _log_position()
        figure = baseline()
        self._log += _log_position() - before
        return figure

    def report(self, readings: int, *, store_at_most: float) -> None:
        log, loose = _log_position() - self._log, _size(STORE) - self._store
        store, events = _packed(STORE) - self._store, _packed(EVENTS) - self._events
        report("Reading store at rest", store / readings, "B/reading", at_most=store_at_most)
        report("  with dead rows, whose room later days reuse", loose / readings, "B/reading")
        report("Event log", events / readings, "B/reading")
        report("Write-ahead log", log / readings, "B/reading")


def _log_position() -> int:
    return _number("SELECT pg_current_wal_lsn() - '0/0'")


def _packed(pattern: str) -> int:
    """The size of these tables once they are rewritten without their dead rows."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT tablename FROM pg_tables WHERE tablename LIKE %s", [pattern])
        for (table,) in cursor.fetchall():
            cursor.execute(f"VACUUM (FULL, ANALYZE) {table}")
    return _size(pattern)


def _size(pattern: str) -> int:
    sizes = "SELECT sum(pg_total_relation_size(tablename::text)) FROM pg_tables"
    return _number(f"{sizes} WHERE tablename LIKE %s", pattern)


def _number(query: str, *values: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(query, values or None)
        return int(cursor.fetchone()[0])
