"""A fleet that uploads every quarter of an hour, beside plain Django with no subscribers."""

import time
from datetime import date
from statistics import median

from benchmarks import baselines
from benchmarks.fleet import QUARTERS, Fleet
from benchmarks.harness import report
from benchmarks.storage import Growth

A_MILLION_METERS_SEND = 1_000_000 / (15 * 60)
BASELINE_EVERY = 4  # rounds


def measure(fleet: Fleet, day: date, *, rounds: int) -> None:
    """Streams the day's last quarters; those before them go in one upload, which is not timed."""
    if earlier := range(QUARTERS - rounds):
        fleet.client.reconnect()
        fleet.send(fleet.uploads(day, earlier), readings=fleet.meters * len(earlier))
        fleet.client.settle()

    growth, seconds, plain_rates = Growth(), 0.0, []
    for number, quarter in enumerate(range(len(earlier), QUARTERS)):
        if number % BASELINE_EVERY == 0:
            plain_rates.append(growth.apart(lambda: baselines.plain_django(fleet.groups, day)))
        uploads = fleet.uploads(day, range(quarter, quarter + 1))
        fleet.client.reconnect()
        began = time.perf_counter()
        fleet.send(uploads, readings=fleet.meters)
        fleet.client.settle()
        seconds += time.perf_counter() - began

    plain, settled = median(plain_rates), fleet.meters * rounds / seconds
    report(f"Plain Django, {fleet.meters:,} meters x 1", plain, "readings/s")
    report(f"Single intervals, settled, over {rounds} rounds", settled, "readings/s")
    report("  against plain Django", settled / plain, "x", at_least=0.5)
    report("  against what a million meters send", settled / A_MILLION_METERS_SEND, "x")
    if not earlier:
        growth.report(fleet.meters * QUARTERS, store_at_most=16)
