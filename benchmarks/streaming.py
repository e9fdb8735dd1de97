"""A fleet that uploads every quarter of an hour, beside plain Django with no subscribers."""

import time
from datetime import date

from benchmarks import baselines
from benchmarks.fleet import QUARTERS, Fleet
from benchmarks.harness import median_of, report
from benchmarks.storage import Growth

A_MILLION_METERS_SEND = 1_000_000 / (15 * 60)


def measure(fleet: Fleet, day: date, *, rounds: int) -> None:
    """Streams the day's last quarters; those before them go in one upload, which is not timed."""
    plain = median_of(lambda: baselines.plain_django(fleet.groups, day), runs=5)
    if earlier := range(QUARTERS - rounds):
        fleet.client.reconnect()
        fleet.send(fleet.uploads(day, earlier), readings=fleet.meters * len(earlier))
        fleet.client.settle()

    growth, seconds = None if earlier else Growth(), 0.0
    for quarter in range(len(earlier), QUARTERS):
        uploads = fleet.uploads(day, range(quarter, quarter + 1))
        fleet.client.reconnect()
        began = time.perf_counter()
        fleet.send(uploads, readings=fleet.meters)
        fleet.client.settle()
        seconds += time.perf_counter() - began

    settled = fleet.meters * rounds / seconds
    report(f"Plain Django, {fleet.meters:,} meters x 1", plain, "readings/s")
    report(f"Single intervals, settled, over {rounds} rounds", settled, "readings/s")
    report("  against plain Django", settled / plain, "x", at_least=0.5)
    report("  against what a million meters send", settled / A_MILLION_METERS_SEND, "x")
    if growth:
        growth.report(fleet.meters * QUARTERS, store_at_most=16)
