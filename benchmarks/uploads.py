"""A fleet that uploads whole days, beside raw COPY of a row per reading."""

import time
from functools import partial
from statistics import median

from benchmarks import baselines
from benchmarks.fleet import QUARTERS, Fleet
from benchmarks.harness import report
from benchmarks.storage import Growth
from kestrel.core.periods import Period


def measure(fleet: Fleet, days: Period) -> None:
    readings = fleet.meters * QUARTERS
    growth, copied, acknowledged, settled = Growth(), [], [], []
    for day in days:
        copied.append(growth.apart(partial(baselines.raw_copy, fleet.groups, day)))
        uploads = fleet.uploads(day)
        fleet.client.reconnect()
        began = time.perf_counter()
        fleet.send(uploads, readings=readings)
        acknowledged.append(readings / (time.perf_counter() - began))
        fleet.client.settle()
        settled.append(readings / (time.perf_counter() - began))

    copy = median(copied)
    report(f"Raw COPY, {fleet.meters:,} meters x {QUARTERS}", copy, "readings/s")
    report("Whole days, acknowledged", median(acknowledged), "readings/s")
    report("  against raw COPY", median(acknowledged) / copy, "x", at_least=1)
    report("Whole days, settled", median(settled), "readings/s")
    report("  against raw COPY", median(settled) / copy, "x", at_least=0.75)
    growth.report(readings * days.days, store_at_most=12)
