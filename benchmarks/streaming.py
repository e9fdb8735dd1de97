"""A fleet that uploads every quarter of an hour, beside plain Django with no subscribers."""

import time
from statistics import median

from benchmarks import baselines
from benchmarks.client import Client
from benchmarks.fleet import FIRST_DAY, QUARTERS, SETTINGS, WHOLE_DAY, Fleet
from benchmarks.harness import database, median_of, report, scale, serving
from benchmarks.storage import Growth
from kestrel.core.periods import DAY, Period

METERS = 10_000
A_MILLION_METERS_SEND = 1_000_000 / (15 * 60)


def main() -> None:
    with database() as url, serving(url, env=SETTINGS) as kestrel:
        client = Client(kestrel.url, kestrel.token)
        fleet = Fleet(client, round(METERS * scale()))
        plain = median_of(lambda: baselines.plain_django(fleet.groups, FIRST_DAY), runs=5)

        growth, rounds = Growth(), []
        for quarter in WHOLE_DAY:
            uploads = fleet.uploads(FIRST_DAY, range(quarter, quarter + 1))
            client.reconnect()
            began = time.perf_counter()
            fleet.send(uploads, readings=fleet.meters)
            client.settle()
            rounds.append(time.perf_counter() - began)

        settled = fleet.meters * QUARTERS / sum(rounds)
        report(f"Plain Django, {fleet.meters:,} meters x 1", plain, "readings/s")
        report(f"Settled, over {QUARTERS} rounds", settled, "readings/s")
        report("  against plain Django", settled / plain, "x", at_least=0.5)
        report("  against what a million meters send", settled / A_MILLION_METERS_SEND, "x")
        late = median(rounds[-12:]) / median(rounds[:12])
        report("A round late in the day against an early one", late, "x the time")
        growth.report(fleet.meters * QUARTERS, store_at_most=16)
        report("Peak memory of kestrel serve", kestrel.peak_mb(), "MB", at_most=1000)
        fleet.verify(Period(FIRST_DAY, FIRST_DAY + DAY))


if __name__ == "__main__":
    main()
