"""One fleet over HTTP to `kestrel serve`: whole days, a streamed day, then single readings."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import psycopg

from benchmarks import freshness, peers, streaming, uploads
from benchmarks.client import Client
from benchmarks.fleet import FIRST_DAY, QUARTERS, SETTINGS, STREAMED_DAY, WHOLE_DAYS, Fleet
from benchmarks.harness import database, empty_database, postgresql, report, scale, serving
from kestrel.core.periods import DAY, Period

METERS = 10_000


def main() -> None:
    size = scale()
    meters = round(METERS * size)
    with (
        postgresql() as server,
        patch.dict(os.environ, DATABASE_URL=server),
        database() as url,
        serving(url, env=SETTINGS) as kestrel,
    ):
        fleet = Fleet(Client(kestrel.url, kestrel.token), meters)
        with released_fleet(meters) as released:
            uploads.measure(fleet, released, WHOLE_DAYS)
            # A larger fleet streams fewer rounds, and so about as many readings.
            rounds = min(round(QUARTERS / size), QUARTERS)
            streaming.measure(fleet, released, STREAMED_DAY, rounds=rounds)
        fleet.verify(Period(FIRST_DAY, STREAMED_DAY + DAY))
        freshness.measure(fleet, STREAMED_DAY + DAY)
        report("Peak memory of kestrel serve", kestrel.peak_mb(), "MB", at_most=1000)


@contextmanager
def released_fleet(meters: int) -> Iterator[Fleet]:
    """The same meters with the same past, at the first release, on the same PostgreSQL."""
    with (
        empty_database() as url,
        serving(url, env=SETTINGS, python=peers.release()) as release,
        psycopg.connect(url, autocommit=True) as its_database,
    ):
        yield Fleet(Client(release.url, release.token, its_database), meters)


if __name__ == "__main__":
    main()
