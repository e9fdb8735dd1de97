"""How much a file holds, and when: for people to check a layout against what they expect."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from django.utils import timezone

from apps.metering.files.report import Report, measure_of
from apps.metering.schemas import Registers, Run
from apps.metering.store.grid import EPOCH, QUARTER
from kestrel.core.notation import in_units
from kestrel.core.periods import DAY

HOUR = timedelta(hours=1)
MOST_BARS = 100
HEIGHT = 100
# What a bar may stand for: its usual length, and how its start is written. The zone
# keeps the two hours of autumn apart.
SIZES = {
    "quarter of an hour": (QUARTER, "%Y-%m-%d %H:%M %Z"),
    "hour": (HOUR, "%Y-%m-%d %H:00 %Z"),
    "day": (DAY, "%Y-%m-%d"),
    "month": (31 * DAY, "%Y-%m"),
}


class Bar(NamedTuple):
    label: str
    amount: Decimal
    height: int  # of `HEIGHT`


class Chart(NamedTuple):
    measure: str
    per: str
    total: Decimal
    highest: Decimal
    bars: list[Bar]


@dataclass
class Outline:
    """All of a file's meters together. An advance counts at its start, and a fall not at all."""

    report: Report
    _amounts: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    _finest: timedelta = timedelta.max

    def take(self, readings: Iterable[Run | Registers]) -> None:
        last: dict[str, Registers] = {}
        for reading in readings:
            self.report.note(reading)
            if isinstance(reading, Run):
                self._take_run(reading)
                continue
            before, last[reading.commodity] = last.get(reading.commodity), reading
            if before and (before.ean, before.meter) == (reading.ean, reading.meter):
                self._take_advance(before, reading)

    def charts(self) -> Iterator[Chart]:
        if not self._amounts:
            return
        first, last = self.report.span
        least = max((last - first) / MOST_BARS, self._finest * 0.9)  # a day may have 25 hours
        per = next((per for per, (size, _) in SIZES.items() if size >= least), "month")
        size, pattern = SIZES[per]
        step = min(size, DAY / 2)
        labels = [_label(first + step * n, pattern) for n in range(-((first - last) // step))]
        for measure, amounts in self._amounts.items():
            sums = Counter(dict.fromkeys(labels, 0))
            for slot, amount in amounts.items():
                sums[_label(EPOCH + QUARTER * slot, pattern)] += amount
            top = max(sums.values())
            bars = [
                Bar(k, in_units(v), -(-v * HEIGHT // (top or 1))) for k, v in sorted(sums.items())
            ]
            yield Chart(measure, per, in_units(sums.total()), in_units(top), bars)

    def _take_run(self, run: Run) -> None:
        first, width = (run.starts_at - EPOCH) // QUARTER, run.resolution // QUARTER
        noon = width // 2 if run.resolution == DAY else 0  # which a change of the clock leaves be
        slots = first + noon + np.arange(len(run.values)) * width
        amounts = dict(zip(slots.tolist(), run.values.tolist(), strict=True))
        self._amounts[measure_of(run.commodity, run.direction)].update(amounts)
        self._finest = min(self._finest, run.resolution)

    def _take_advance(self, before: Registers, after: Registers) -> None:
        earlier, slot = before.by_direction(), (before.read_at - EPOCH) // QUARTER
        for direction, shown in after.by_direction().items():
            if direction in earlier:
                rise = max(shown.total - earlier[direction].total, 0) * (after.multiplier or 1)
                self._amounts[measure_of(after.commodity, direction)][slot] += int(rise)
        self._finest = min(self._finest, after.read_at - before.read_at)


def _label(instant: datetime, pattern: str) -> str:
    return timezone.localtime(instant).strftime(pattern)
