"""The rate of other subjects while one is parked with a long queue behind its bad event."""

import logging
import sys

from benchmarks import ticks
from benchmarks.harness import database, median_of, report, scale
from kestrel.events.models import HeldDelivery
from kestrel.events.operations import drain

HELD = 100_000
EVENTS = 100_000


def rate_behind(held: int) -> float:
    logging.disable(logging.ERROR)
    ticks.publish_ticks(held, ticks.POISONED)
    drain()
    if (found := HeldDelivery.objects.count()) != held:
        sys.exit(f"{found:,} events are held, not {held:,}.")
    return median_of(lambda: ticks.events_per_second(EVENTS), runs=5)


def main() -> None:
    held = round(HELD * scale())
    with database():
        ticks.subscribe()
        free = rate_behind(0)
        beside = rate_behind(held)
    report("Nothing parked", free, "events/s")
    report(f"Beside a subject with {held:,} held events", beside, "events/s")
    report("  of the rate", beside / free * 100, "%", at_least=80)


if __name__ == "__main__":
    main()
