"""`/metrics`, to which any app adds figures from its `metrics.py`:

    DUPLICATES = Counter("duplicate_readings", "Readings that were sent again.")
    DUPLICATES.add(3)                           # in the transaction that does the work

    @gauge("stuck_sagas", "Sagas that wait for staff.")
    def stuck_sagas() -> int: ...               # asked at each scrape

Every figure comes from the database, so each web process gives the same, complete answer.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import msgspec
from django.http import HttpRequest, HttpResponse
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from kestrel.core import sql

Totals = Mapping[str, Mapping[tuple[str, ...], float]]
Source = Callable[[Totals], Iterable[Metric]]
Reading = TypeVar("Reading", bound=Callable[[], float])

SOURCES: list[Source] = []


@dataclass(frozen=True)
class Counter:
    name: str
    help: str
    labels: Sequence[str] = ()

    def __post_init__(self) -> None:
        SOURCES.append(self._collect)

    def add(self, amount: float, *labels: str) -> None:
        if amount:
            increment([(self.name, labels, amount)])

    def _collect(self, totals: Totals) -> Iterator[Metric]:
        family = CounterMetricFamily(f"kestrel_{self.name}", self.help, labels=self.labels)
        nothing_yet: dict[tuple[str, ...], float] = {} if self.labels else {(): 0}
        for labels, value in totals.get(self.name, nothing_yet).items():
            family.add_metric(labels, value)
        yield family


def gauge(name: str, help: str) -> Callable[[Reading], Reading]:
    def declare(read: Reading) -> Reading:
        SOURCES.append(lambda _: [GaugeMetricFamily(f"kestrel_{name}", help, read())])
        return read

    return declare


class Figures:
    def collect(self) -> Iterator[Metric]:
        counted = totals()
        for source in SOURCES:
            yield from source(counted)


def metrics(request: HttpRequest) -> HttpResponse:
    return HttpResponse(generate_latest(Figures()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


Count = tuple[str, Sequence[str], float]

# A statement of its own, or part of a larger one.
INCREMENT = """
INSERT INTO events_tally (name, labels, value)
SELECT * FROM json_to_recordset(%(counts)s::json) AS given (name text, labels text[], value float8)
"""

MERGE = """
WITH parts AS (DELETE FROM events_tally RETURNING name, labels, value)
INSERT INTO events_tally (name, labels, value)
SELECT name, labels, sum(value) FROM parts GROUP BY name, labels
"""


def as_increments(counts: Iterable[Count]) -> str:
    rows = [{"name": name, "labels": labels, "value": n} for name, labels, n in counts if n]
    return msgspec.json.encode(rows).decode()


def increment(counts: Iterable[Count]) -> None:
    """It commits with the work that it counts, and so is right across processes."""
    sql.run(INCREMENT, counts=as_increments(counts))


def merge_increments() -> None:
    sql.run(MERGE)


def totals() -> dict[str, dict[tuple[str, ...], float]]:
    found: dict[str, dict[tuple[str, ...], float]] = {}
    for name, labels, value in sql.run(
        "SELECT name, labels, sum(value) FROM events_tally GROUP BY 1, 2 ORDER BY 1, 2"
    ):
        found.setdefault(name, {})[tuple(labels)] = value
    return found
