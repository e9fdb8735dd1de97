"""A fleet that uploads whole days, beside raw COPY of a row per reading."""

import time
from statistics import median

from benchmarks import baselines
from benchmarks.client import Client
from benchmarks.fleet import FIRST_DAY, QUARTERS, SETTINGS, Fleet
from benchmarks.harness import database, report, scale, serving
from benchmarks.storage import Growth
from kestrel.core.periods import DAY, Period

METERS = 10_000
DAYS = Period(FIRST_DAY, FIRST_DAY + 5 * DAY)


def main() -> None:
    with database() as url, serving(url, env=SETTINGS) as kestrel:
        client = Client(kestrel.url, kestrel.token)
        fleet = Fleet(client, round(METERS * scale()))
        readings = fleet.meters * QUARTERS
        copy = median(baselines.raw_copy(fleet.groups, day) for day in DAYS)

        growth, acknowledged, settled = Growth(), [], []
        for day in DAYS:
            uploads = fleet.uploads(day)
            client.reconnect()
            began = time.perf_counter()
            fleet.send(uploads, readings=readings)
            acknowledged.append(readings / (time.perf_counter() - began))
            client.settle()
            settled.append(readings / (time.perf_counter() - began))

        report(f"Raw COPY, {fleet.meters:,} meters x {QUARTERS}", copy, "readings/s")
        report("Acknowledged", median(acknowledged), "readings/s")
        report("  against raw COPY", median(acknowledged) / copy, "x", at_least=1)
        report("Settled", median(settled), "readings/s")
        report("  against raw COPY", median(settled) / copy, "x", at_least=0.75)
        growth.report(readings * DAYS.days, store_at_most=12)
        report("Peak memory of kestrel serve", kestrel.peak_mb(), "MB", at_most=1000)
        fleet.verify(DAYS)


if __name__ == "__main__":
    main()
