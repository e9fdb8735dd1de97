"""A fleet that uploads whole days, beside the first release and raw COPY of a row per reading."""

import time
from dataclasses import dataclass, field
from datetime import date
from statistics import median

from benchmarks import baselines
from benchmarks.fleet import QUARTERS, Fleet
from benchmarks.harness import report
from benchmarks.storage import Growth, log_position
from kestrel.core.periods import Period


@dataclass
class Uploads:
    fleet: Fleet
    acknowledged: list[float] = field(default_factory=list)  # readings a second, of each day
    settled: list[float] = field(default_factory=list)
    logged: int = 0

    def take_turn(self, day: date) -> None:
        uploads, readings = self.fleet.uploads(day), self.fleet.meters * QUARTERS
        self.fleet.client.reconnect()
        position, began = log_position(), time.perf_counter()
        self.fleet.send(uploads, readings=readings)
        self.acknowledged.append(readings / (time.perf_counter() - began))
        self.fleet.client.settle()
        self.settled.append(readings / (time.perf_counter() - began))
        self.logged += log_position() - position


def measure(fleet: Fleet, released: Fleet, days: Period) -> None:
    """On the databases as signing up left them: nothing is vacuumed or analysed by hand."""
    ours, theirs, growth, copied = Uploads(fleet), Uploads(released), Growth(), []
    for day in days:
        copied.append(baselines.raw_copy(fleet.groups, day))
        ours.take_turn(day)
        theirs.take_turn(day)

    readings, copy = fleet.meters * QUARTERS * days.days, median(copied)
    report(f"Raw COPY, {fleet.meters:,} meters x {QUARTERS}", copy, "readings/s")
    report("The first release against it, acknowledged", median(theirs.acknowledged) / copy, "x")
    report("  and settled", median(theirs.settled) / copy, "x")
    report("Whole days, acknowledged", median(ours.acknowledged), "readings/s")
    report("  against raw COPY", median(ours.acknowledged) / copy, "x", at_least=1.25)
    report("Whole days, settled", median(ours.settled), "readings/s")
    report("  against raw COPY", median(ours.settled) / copy, "x", at_least=1)
    report("Write-ahead log", ours.logged / readings, "B/reading")
    growth.report(days, readings, store_at_most=12)
