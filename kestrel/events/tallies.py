"""Counters that commit with the work that they count, and so are right across processes."""

from collections.abc import Iterable, Sequence

import msgspec

from kestrel.core import sql

Count = tuple[str, Sequence[str], float]

# A statement of its own, or part of a larger one.
ADD = """
INSERT INTO events_tally (name, labels, value)
SELECT * FROM json_to_recordset(%(counts)s::json) AS given (name text, labels text[], value float8)
"""

MERGE = """
WITH parts AS (DELETE FROM events_tally RETURNING name, labels, value)
INSERT INTO events_tally (name, labels, value)
SELECT name, labels, sum(value) FROM parts GROUP BY name, labels
"""


def encode(counts: Iterable[Count]) -> str:
    rows = [{"name": name, "labels": labels, "value": n} for name, labels, n in counts if n]
    return msgspec.json.encode(rows).decode()


def add(counts: Iterable[Count]) -> None:
    sql.run(ADD, counts=encode(counts))


def merge() -> None:
    sql.run(MERGE)


def totals() -> dict[str, dict[tuple[str, ...], float]]:
    found: dict[str, dict[tuple[str, ...], float]] = {}
    for name, labels, value in sql.run(
        "SELECT name, labels, sum(value) FROM events_tally GROUP BY 1, 2 ORDER BY 1, 2"
    ):
        found.setdefault(name, {})[tuple(labels)] = value
    return found
