"""From a result document to what the store takes.

The hub gives a register for each quarter of an hour. A row for each would be a hundred times the
size of the day's intervals, so only the ends of an unbroken stretch stay register readings. The
rules of registers then settle what lies between stretches: absent readings, swaps and falls.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from itertools import groupby, islice, pairwise

import numpy as np

from apps.contracts.models import Commodity
from apps.metering.files.report import Report
from apps.metering.files.staging import check_one_ean
from apps.metering.models import Meter, RegisterReading
from apps.metering.p4.documents import MeteringPoint, read_points
from apps.metering.p4.models import Question
from apps.metering.p4.queries import with_consent
from apps.metering.schemas import Direction, Registers, Run, Shown
from apps.metering.store import grid
from apps.metering.store.channels import channel_of, is_ean
from apps.metering.store.packing import LARGEST_VALUE
from kestrel.core.periods import Period
from kestrel.core.uploads import Upload

POINTS_AT_ONCE = 100
STEPS: dict[str, timedelta] = {
    Commodity.ELECTRICITY: grid.QUARTER,
    Commodity.GAS: timedelta(hours=1),
}

Display = dict[Direction, Shown]


@dataclass(slots=True)
class Answer:
    ean: str
    day: date | None
    reason: str
    is_whole: bool
    rejection: str


@dataclass
class ResultReader:
    report: Report
    needs_consent: bool = False
    ean: str = ""  # replaces the document's own
    # Both are complete once the readings have been gone through. An answer is under its number.
    commodities: dict[str, str] = field(default_factory=dict)
    answers: dict[int, Answer] = field(default_factory=dict)

    def readings(self, upload: Upload) -> Iterator[Run | Registers]:
        self.report.layout, self.report.place = "P4 result", "Metering point {}".format
        points = self._renamed(read_points(upload)) if self.ean else read_points(upload)
        while some := list(islice(points, POINTS_AT_ONCE)):
            yield from self._of_points(self._allowed(some))

    def _renamed(self, points: Iterator[MeteringPoint]) -> Iterator[MeteringPoint]:
        own: set[str] = set()
        for point in points:
            own.add(point.ean)
            check_one_ean(own, self.ean)
            meters = [[replace(each, ean=self.ean) for each in series] for series in point.meters]
            yield replace(point, ean=self.ean, meters=meters)

    def _allowed(self, points: list[MeteringPoint]) -> list[MeteringPoint]:
        """Consent can be withdrawn while a question is with the hub."""
        if not self.needs_consent:
            return points
        fine = [each for each in points if _has_intervals(each)]
        allowed = with_consent([(each.ean, each.day) for each in fine])
        barred = {each.number for each in fine if (each.ean, each.day) not in allowed}
        if barred:
            self.report.warn(min(barred), "no_consent", "Intervals without consent were left out.")
        return [each for each in points if each.number not in barred]

    def _of_points(self, points: list[MeteringPoint]) -> Iterator[Run | Registers]:
        meters = Meter.objects.filter(point__in={each.ean for each in points})
        multiplied = set(meters.exclude(multiplier=1).values_list("point", flat=True))
        kept: list[Registers] = []
        for point in points:
            self._note(point)
            for series in filter(None, point.meters):
                self.commodities.setdefault(point.ean, series[0].commodity)
                runs, ends = ([], series) if point.ean in multiplied else _as_intervals(series)
                yield from runs
                kept += ends
        yield from _unless_known_by_rate(kept)

    def _note(self, point: MeteringPoint) -> None:
        if point.refusal:
            self.report.reject(point.number, point.refusal)
        if point.absent:
            detail = "Some readings are absent. The advance across them is spread."
            self.report.warn(point.number, "absent_readings", detail)
        for code in sorted(point.unknown_registers):
            self.report.warn(point.number, "unknown_register", f"Register {code!r} was not read.")
        if is_ean(point.ean):
            rejection = str(point.refusal or "")
            answer = Answer(point.ean, point.day, point.reason, _is_whole(point), rejection)
            self.answers[point.number] = answer


def _has_intervals(point: MeteringPoint) -> bool:
    """Whatever it is called. A day has two midnights."""
    return point.reason == Question.Reason.INTERVALS or any(len(x) > 2 for x in point.meters)


def _is_whole(point: MeteringPoint) -> bool:
    """Whether asking again could bring nothing more."""
    readings = [each for series in point.meters for each in series]
    if not readings or not point.day or (point.absent and len(point.meters) == 1):
        return False
    if point.reason != Question.Reason.INTERVALS:
        return True
    day = Period.day(point.day)
    return len(readings) >= (day.ends_at - day.starts_at) / STEPS[readings[0].commodity]


def _as_intervals(series: list[Registers]) -> tuple[list[Run], list[Registers]]:
    """The unbroken stretches of one meter as runs, and the readings that are not inside one."""
    step, displays = STEPS[series[0].commodity], [each.by_direction() for each in series]
    changes = [_registers(before, after) for before, after in pairwise(displays)]
    if any(new < old for change in changes for old, new in change):
        return [], series

    def is_interval(n: int) -> bool:
        """A rise from zero may end a false zero."""
        return (
            series[n + 1].read_at - series[n].read_at == step
            and grid.is_on_grid(series[n].read_at)
            and bool(changes[n])
            and all(new - old <= (LARGEST_VALUE if old else 0) for old, new in changes[n])
        )

    runs, inside = [], set[int]()
    for is_stretch, numbers in groupby(range(len(changes)), is_interval):
        first, *others = numbers
        if is_stretch:
            inside.update(others)
            stretch = displays[first : first + len(others) + 2]
            runs += [
                Run(
                    ean=series[0].ean,
                    starts_at=series[first].read_at,
                    values=np.diff([each[direction].total for each in stretch]),
                    direction=direction,
                    commodity=series[0].commodity,
                    resolution=step,
                    index=series[0].index,
                )
                for direction in stretch[0]
            ]
    return runs, [each for n, each in enumerate(series) if n not in inside]


def _registers(before: Display, after: Display) -> list[tuple[int, int]]:
    """Each register's two values; none if the displays do not have the same directions."""
    if before.keys() != after.keys():
        return []
    pairs = (pair for key in before for pair in zip(before[key], after[key], strict=True))
    return [(old, new) for old, new in pairs if old is not None and new is not None]


def _unless_known_by_rate(readings: list[Registers]) -> Iterator[Registers]:
    """Midnight comes twice: by rate, and as a total among the intervals. The first says more."""
    totals = [each for each in readings if each.import_total is not None]
    known: Collection[tuple[int, datetime, str]] = set(
        RegisterReading.objects.filter(
            channel__in={channel_of(each.ean, Direction.IMPORT) for each in totals},
            read_at__in={each.read_at for each in totals},
            status=RegisterReading.Status.COUNTED,
            normal__isnull=False,
        ).values_list("channel", "read_at", "meter__serial")
    )
    for each in readings:
        key = channel_of(each.ean, Direction.IMPORT), each.read_at, each.meter
        if each.import_total is None or key not in known:
            yield each
