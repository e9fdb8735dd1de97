"""One fleet over HTTP to `kestrel serve`: a streamed day, whole days, then single readings."""

from benchmarks import freshness, streaming, uploads
from benchmarks.client import Client
from benchmarks.fleet import FIRST_DAY, QUARTERS, SETTINGS, Fleet
from benchmarks.harness import database, report, scale, serving
from kestrel.core.periods import DAY, Period

METERS = 10_000
WHOLE_DAYS = Period(FIRST_DAY + DAY, FIRST_DAY + 6 * DAY)


def main() -> None:
    size = scale()
    with database() as url, serving(url, env=SETTINGS) as kestrel:
        fleet = Fleet(Client(kestrel.url, kestrel.token), round(METERS * size))
        # A larger fleet streams fewer rounds, and so about as many readings.
        streaming.measure(fleet, FIRST_DAY, rounds=min(round(QUARTERS / size), QUARTERS))
        uploads.measure(fleet, WHOLE_DAYS)
        fleet.verify(Period(FIRST_DAY, WHOLE_DAYS.end))
        freshness.measure(fleet, WHOLE_DAYS.end)
        report("Peak memory of kestrel serve", kestrel.peak_mb(), "MB", at_most=1000)


if __name__ == "__main__":
    main()
