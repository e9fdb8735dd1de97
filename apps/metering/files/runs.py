"""From one channel's rows, in any order, to runs of consecutive intervals."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from itertools import groupby, pairwise

import numpy as np
from django.utils import timezone
from msgspec import structs

from apps.metering.files.interval_rows import HOUR, Interval
from apps.metering.files.layouts import MeterLayout
from apps.metering.files.report import Report
from apps.metering.schemas import Run, UploadResult
from apps.metering.store.grid import EPOCH, QUARTER
from apps.metering.validation.screening import LONGEST_AHEAD, InTheFuture, OffGrid
from kestrel.core.periods import DAY
from kestrel.core.tables import Ambiguous, BadRow
from kestrel.core.tables.clock import RepeatedHour

LONGEST_RUN = 366 * DAY
USUAL_STEPS = [timedelta(minutes=minutes) for minutes in (1, 5, 30, 60)]

Timed = list[tuple[datetime, Interval]]


class ConflictingRows(Ambiguous):
    pass


@dataclass(frozen=True)
class RunMaker:
    """Rejects row by row what the store would reject run by run."""

    layout: MeterLayout
    report: Report
    now: datetime

    def runs(self, ean: str, intervals: list[Interval]) -> Iterator[Run]:
        timed = self._timed(intervals)
        step = self._step(ean, [pair for pair in timed if not pair[1].length], intervals[0].row)
        alike: dict[tuple[timedelta, bool], Timed] = defaultdict(list)
        for at, each in timed:
            length = each.length or step
            start = at if "interval_start" in self.layout.needs else _after(at, -length)
            if self._is_sound(start, length, each):
                alike[length, each.estimated].append((start, each))
        for (length, _), series in alike.items():
            series = list(self._once_each(series, length))
            if length < QUARTER:
                series, length = list(self._summed(series, length)), QUARTER
            yield from _consecutive(ean, series, length)

    def _timed(self, intervals: list[Interval]) -> Timed:
        found, guessed = self.layout.instants([each.moment for each in intervals])
        if not self.layout.form.repeated_hour:
            for position in guessed:
                found[position] = RepeatedHour(
                    f"{intervals[position].moment} occurred twice, and the rows are in no order. "
                    "Sort them, or say in the layout that summer time comes first."
                )
        elif guessed:
            rows = ", ".join(str(intervals[position].row) for position in guessed[:8])
            detail = (
                f"Rows {rows} lie in a repeated hour, without offsets and in no order. The first "
                "of each two is taken for summer time; the day's total is right either way."
            )
            self.report.warn(intervals[guessed[0]].row, "repeated_hour", detail)
        timed = []
        for at, each in zip(found, intervals, strict=True):
            if isinstance(at, BadRow):
                self.report.reject(each.row, at)
            else:
                timed.append((at, each))
        return sorted(timed, key=lambda pair: pair[0])

    def _step(self, ean: str, timed: Timed, row: int) -> timedelta:
        """Hours that were taken for quarters would have their gaps estimated, and billed."""
        if timed and all(each.is_bare_date for _, each in timed):
            detail = "Rows with a date and no time are taken to cover that day."
            self.report.warn(row, "resolution_assumed", detail)
            return DAY
        stamps = [at for at, _ in timed]
        gaps = Counter(b - a for a, b in pairwise(stamps) if a != b)
        step = self.layout.step
        if not gaps or (min(gaps) == step) or gaps.most_common(1)[0][0] == step:
            return step
        closest = min(gaps)
        # Two rows do not overrule a length that is known, but they are better than no word at all.
        is_known = self.layout.is_built_in or bool(self.layout.form.resolution)
        if closest in USUAL_STEPS and gaps[closest] > max(gaps.total() / 2, is_known):
            step = closest
        elif gaps[DAY] > 1 and all(timezone.localtime(at).time() == time() for at in stamps):
            step = DAY
        length = "a day" if step == DAY else f"{step.seconds // 60} minutes"
        detail = (
            f"The rows of {ean} are at least {closest / HOUR:g} hours apart, and each is taken to "
            f"cover {length}. If that is wrong, add a resolution column."
        )
        self.report.warn(row, "resolution_assumed", detail)
        return step

    def _is_sound(self, start: datetime, length: timedelta, each: Interval) -> bool:
        if (start - EPOCH) % min(length, QUARTER):
            self.report.reject(each.row, OffGrid(f"{each.moment} is not on a quarter of an hour."))
        elif start > self.now:
            self.report.reject(each.row, InTheFuture(f"{each.moment} lies in the future."))
        elif length > LONGEST_AHEAD and _after(start, length) > self.now + LONGEST_AHEAD:
            self.report.reject(each.row, InTheFuture(f"the day of {each.moment} is not over."))
        else:
            return True
        return False

    def _once_each(self, series: Timed, length: timedelta) -> Iterable[tuple[datetime, Interval]]:
        if len({start for start, _ in series}) == len(series):
            yield from series
            return
        repeats = 0
        for start, group in groupby(series, key=lambda pair: pair[0]):
            rows = [each for _, each in group]
            if len({each.units for each in rows}) == 1:
                repeats += (len(rows) - 1) * ((_after(start, length) - start) // QUARTER)
                yield start, rows[0]
                continue
            numbers = " and ".join(str(each.row) for each in rows[:4])
            for each in rows:
                why = f"rows {numbers} give different values for {each.moment}."
                self.report.reject(each.row, ConflictingRows(why))
        self.report.add(UploadResult(duplicates=repeats))

    def _summed(self, series: Timed, length: timedelta) -> Iterator[tuple[datetime, Interval]]:
        for slot, group in groupby(series, key=lambda pair: (pair[0] - EPOCH) // QUARTER):
            parts = [each for _, each in group]
            if len(parts) == QUARTER // length:
                total = sum(each.units for each in parts)
                yield EPOCH + QUARTER * slot, structs.replace(parts[0], units=total)
            else:
                why = f"the rows cover only a part of the quarter hour of {parts[0].moment}."
                self.report.reject(parts[0].row, OffGrid(why))


def _after(start: datetime, length: timedelta) -> datetime:
    """A day follows the local clock."""
    if abs(length) == DAY:
        return (timezone.localtime(start) + length).astimezone(UTC)
    return start + length


def _consecutive(ean: str, series: Timed, length: timedelta) -> Iterator[Run]:
    cuts, most = [0], LONGEST_RUN // length
    for position, ((earlier, _), (later, _)) in enumerate(pairwise(series), 1):
        if later != _after(earlier, length) or position - cuts[-1] == most:
            cuts.append(position)
    for first, end in pairwise([*cuts, len(series)] if series else []):
        starts_at, head = series[first]
        yield Run(
            ean=ean,
            starts_at=starts_at,
            values=np.array([each.units for _, each in series[first:end]]),
            direction=head.direction,
            commodity=head.commodity,
            resolution=length,
            estimated=head.estimated,
            index=head.row,
        )
