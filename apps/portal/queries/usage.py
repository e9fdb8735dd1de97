"""Usage as points in time: from the summaries, or in more detail from the reading store."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from django.utils import timezone

from apps.metering import queries as metering
from apps.metering.queries import QUARTER
from apps.portal.models import DaySummary
from apps.portal.queries.store import intervals_of
from apps.portal.sums import COLUMNS, Intervals, Mask, Sums
from apps.portal.zooms import Resolution
from kestrel.core.periods import DAY, Period, midnight


def last_day_before(instant: datetime) -> date:
    return timezone.localdate(instant - QUARTER)


def ean_up_to(ean: str) -> datetime | None:
    """Over all its days, whoever had the connection."""
    days = DaySummary.objects.filter(ean=ean, measured_until__isnull=False).order_by("-day")
    return days.values_list("measured_until", flat=True).first()


class ExportGaps(NamedTuple):
    """In quarter-hours. A connection has to report export from its first export on."""

    missing: int = 0
    # Those that the summaries count as present, and that lack one direction all the same.
    one_sided: int = 0


@dataclass(frozen=True, slots=True)
class Point:
    starts_at: datetime
    ends_at: datetime
    tally: Sums
    # How many intervals should be there by now.
    due: int
    off_peak: Sums | None = None
    export_gaps: ExportGaps = ExportGaps()  # noqa: RUF009
    # By the name of each of a product's rates.
    windows: Mapping[str, Sums] = field(default_factory=dict, compare=False)

    @property
    def missing_import(self) -> int:
        return self.due - self.tally.measured.intervals - self.tally.estimated.intervals

    @property
    def missing(self) -> int:
        """The quarter-hours that lack a direction."""
        return min(self.missing_import + self.export_gaps.one_sided, self.due)

    @property
    def imported(self) -> int | None:
        counted = self.tally.counted
        return counted.imported if counted.intervals or counted.imported else None

    @property
    def exported(self) -> int | None:
        is_known = self.has_figures and self.export_gaps.missing < self.due
        return self.tally.counted.exported if is_known else None

    @property
    def is_complete(self) -> bool:
        return not self.missing and self.due * QUARTER == self.ends_at - self.starts_at

    @property
    def has_figures(self) -> bool:
        return any(self.tally.measured) or any(self.tally.estimated)


@dataclass(frozen=True)
class Window:
    """A period of one EAN, of which only `own_days` are seen, with figures up to `up_to`."""

    ean: str
    period: Period
    own_days: Sequence[Period]
    up_to: datetime | None

    def summarised(self, resolution: Resolution) -> list[Point]:
        """Per day or coarser."""
        bounds = resolution.bounds(self.period)
        parts: list[list[Sums]] = [[] for _ in bounds[1:]]
        last_day = last_day_before(self.up_to) if self.up_to else date.min
        for days in self.own_days:
            rows = DaySummary.objects.filter(ean=self.ean, day__gte=days.start, day__lt=days.end)
            for day, *columns in rows.values_list("day", *COLUMNS):
                totals = Sums.of(columns).all_counted() if day < last_day else Sums.of(columns)
                parts[bisect_right(bounds, midnight(day)) - 1].append(
                    totals if day <= last_day else Sums(beyond=totals.beyond)
                )
        gaps = self._export_gaps(self._with_export(), bounds)
        return [
            Point(*span, Sums.total(each), self._due(*span), export_gaps=gap)
            for span, each, gap in zip(pairwise(bounds), parts, gaps, strict=True)
        ]

    def detailed(
        self,
        resolution: Resolution,
        off_peak_from: time | None = None,
        windows: Mapping[str, Mask] | None = None,
    ) -> list[Point]:
        bounds = resolution.bounds(self.period)
        starts = np.array([self.slot_of(start) for start in bounds[:-1]])

        def sums(intervals: Intervals) -> list[Sums]:
            return list(map(Sums.of, intervals.sums(starts=starts, counted=self.counted).tolist()))

        off_peak: Sequence[Sums | None] = [None] * len(starts)
        if off_peak_from:
            mask = metering.off_peak_mask(self.period, off_peak_from)
            off_peak = sums(self.intervals.only(mask))
        gaps = self._export_gaps(self._stored, bounds)
        each = {name: sums(self.intervals.only(mask)) for name, mask in (windows or {}).items()}
        by_window = [{name: own[at] for name, own in each.items()} for at in range(len(starts))]
        rows = zip(pairwise(bounds), sums(self.intervals), off_peak, gaps, by_window, strict=True)
        return [
            Point(*span, totals, self._due(*span), low, gap, split)
            for span, totals, low, gap, split in rows
        ]

    def slot_of(self, instant: datetime) -> int:
        return (instant - self._starts_at) // QUARTER

    @cached_property
    def intervals(self) -> Intervals:
        own = np.zeros(self.slot_of(self.period.ends_at), np.bool_)
        for days in self.own_days:
            own[self.slot_of(days.starts_at) : self.slot_of(days.ends_at)] = True
        return intervals_of(self._stored.imports, self._stored.exports).only(own)

    @cached_property
    def counted(self) -> Mask:
        slots = np.arange(self.slot_of(self.period.ends_at))
        return slots < (self.slot_of(self.up_to) if self.up_to else 0)

    @cached_property
    def _stored(self) -> metering.Usage:
        return metering.read_usage([self.ean], self.period)

    def _with_export(self) -> metering.Usage | None:
        """The days that should have export. The summaries cannot tell which those are."""
        export = metering.extents([self.ean]).get((self.ean, metering.Direction.EXPORT))
        if not (export and self.up_to):
            return None
        days = self.period.within(export.period.start, last_day_before(self.up_to) + DAY)
        return metering.read_usage([self.ean], days) if days else None

    def _export_gaps(
        self, stored: metering.Usage | None, bounds: Sequence[datetime]
    ) -> list[ExportGaps]:
        counts = np.zeros((len(bounds) - 1, 2), np.int64)
        if stored:
            imports, exports = stored.imports, stored.exports
            one_sided = np.where(imports.missing, exports.estimated, exports.missing)
            edges = np.array([self.slot_of(bound) for bound in bounds])
            for column, [mask] in enumerate([exports.missing, one_sided]):
                slots = np.flatnonzero(mask) + self.slot_of(stored.period.starts_at)
                for start, end in self._due_spans:
                    due = edges.clip(self.slot_of(start), self.slot_of(end))
                    counts[:, column] += np.diff(slots.searchsorted(due))
        return [ExportGaps(*each) for each in counts.tolist()]

    @cached_property
    def _starts_at(self) -> datetime:
        return self.period.starts_at

    @cached_property
    def _due_spans(self) -> list[tuple[datetime, datetime]]:
        up_to = self.up_to
        return [(d.starts_at, min(d.ends_at, up_to)) for d in self.own_days] if up_to else []

    def _due(self, start: datetime, end: datetime) -> int:
        overlaps = (min(end, last) - max(start, first) for first, last in self._due_spans)
        return sum(max(overlap // QUARTER, 0) for overlap in overlaps)
