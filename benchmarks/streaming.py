"""A fleet that uploads every quarter of an hour, beside the first release and plain Django."""

import time
from dataclasses import dataclass, field
from datetime import date
from statistics import median

from benchmarks import baselines
from benchmarks.fleet import QUARTERS, Fleet
from benchmarks.harness import report
from benchmarks.storage import Growth, log_position
from kestrel.core.periods import Period

A_MILLION_METERS_SEND = 1_000_000 / (15 * 60)
# Short enough to share the machine's drift, and long enough that most vacuuming falls in the turn
# that caused it. It is also the length of a tail, so no turn goes without writing the days.
ROUNDS_PER_TURN = 16


@dataclass
class Stream:
    fleet: Fleet
    day: date
    rates: list[float] = field(default_factory=list)  # of each turn
    logged: int = 0

    def catch_up(self, quarters: range) -> None:
        """In one upload, which is not timed."""
        self._settle(self.fleet.uploads(self.day, quarters), len(quarters))

    def take_turn(self, quarters: range) -> None:
        position, seconds = log_position(), 0.0
        for quarter in quarters:
            uploads = self.fleet.uploads(self.day, range(quarter, quarter + 1))
            began = time.perf_counter()
            self._settle(uploads, 1)
            seconds += time.perf_counter() - began
        self.rates.append(self.fleet.meters * len(quarters) / seconds)
        self.logged += log_position() - position

    def _settle(self, uploads: list[bytes], quarters: int) -> None:
        self.fleet.client.reconnect()
        self.fleet.send(uploads, readings=self.fleet.meters * quarters)
        self.fleet.client.settle()


def measure(fleet: Fleet, released: Fleet, day: date, *, rounds: int) -> None:
    """Streams the day's last quarters to both, in turns, and takes the median turn."""
    ours, theirs = streams = Stream(fleet, day), Stream(released, day)
    if earlier := range(QUARTERS - rounds):
        for stream in streams:
            stream.catch_up(earlier)

    growth, plain_rates = Growth(), []
    for first in range(len(earlier), QUARTERS, ROUNDS_PER_TURN):
        for stream in streams:
            stream.take_turn(range(first, min(first + ROUNDS_PER_TURN, QUARTERS)))
        plain_rates += [baselines.plain_django(fleet.groups, day) for _ in range(3)]

    readings, plain = fleet.meters * rounds, median(plain_rates)
    settled, before = median(ours.rates), median(theirs.rates)
    report(f"Plain Django, {fleet.meters:,} meters x 1", plain, "readings/s")
    report("The first release, settled", before, "readings/s")
    report("  its write-ahead log", theirs.logged / readings, "B/reading")
    report(f"Single intervals, settled, over {rounds} rounds", settled, "readings/s")
    report("  against the first release", settled / before, "x", at_least=2.2)
    report("  against plain Django", settled / plain, "x")
    report("  against what a million meters send", settled / A_MILLION_METERS_SEND, "x")
    report("Write-ahead log", ours.logged / readings, "B/reading", at_most=1000)
    if not earlier:
        growth.report(Period.day(day), readings, store_at_most=16)
