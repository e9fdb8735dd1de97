"""A fleet that uploads whole days, beside raw COPY of a row per reading."""

import time
from statistics import median

from benchmarks import baselines
from benchmarks.fleet import QUARTERS, Fleet
from benchmarks.harness import report
from benchmarks.storage import Growth, log_position
from kestrel.core.periods import Period


def measure(fleet: Fleet, days: Period) -> None:
    """On the database as signing up left it: nothing is vacuumed or analysed by hand."""
    readings, logged = fleet.meters * QUARTERS, 0
    growth, copied, acknowledged, settled = Growth(), [], [], []
    for day in days:
        copied.append(baselines.raw_copy(fleet.groups, day))
        uploads = fleet.uploads(day)
        fleet.client.reconnect()
        position, began = log_position(), time.perf_counter()
        fleet.send(uploads, readings=readings)
        acknowledged.append(readings / (time.perf_counter() - began))
        fleet.client.settle()
        settled.append(readings / (time.perf_counter() - began))
        logged += log_position() - position

    copy = median(copied)
    report(f"Raw COPY, {fleet.meters:,} meters x {QUARTERS}", copy, "readings/s")
    report("Whole days, acknowledged", median(acknowledged), "readings/s")
    report("  against raw COPY", median(acknowledged) / copy, "x", at_least=1.25)
    report("Whole days, settled", median(settled), "readings/s")
    report("  against raw COPY", median(settled) / copy, "x", at_least=1)
    report("Write-ahead log", logged / (readings * days.days), "B/reading")
    growth.report(days, readings * days.days, store_at_most=12)
