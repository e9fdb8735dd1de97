"""Usage as points in time: from the summaries, or in more detail from the reading store."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property
from itertools import pairwise

import numpy as np
from django.utils import timezone

from apps.metering import queries as metering
from apps.metering.queries import QUARTER
from apps.portal.models import DaySummary
from apps.portal.queries.store import intervals_of
from apps.portal.sums import COLUMNS, Intervals, Mask, Sums
from apps.portal.zooms import Resolution
from kestrel.core.periods import Period, midnight


def last_day_before(instant: datetime) -> date:
    return timezone.localdate(instant - QUARTER)


def ean_up_to(ean: str) -> datetime | None:
    """Over all its days, whoever had the connection."""
    days = DaySummary.objects.filter(ean=ean, measured_until__isnull=False).order_by("-day")
    return days.values_list("measured_until", flat=True).first()


@dataclass(frozen=True, slots=True)
class Point:
    starts_at: datetime
    ends_at: datetime
    tally: Sums
    # How many intervals should be there by now.
    due: int
    off_peak: Sums | None = None

    @property
    def missing(self) -> int:
        return self.due - self.tally.measured.intervals - self.tally.estimated.intervals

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
        return [
            Point(start, end, Sums.total(each), self._due(start, end))
            for (start, end), each in zip(pairwise(bounds), parts, strict=True)
        ]

    def detailed(self, resolution: Resolution, off_peak_from: time | None = None) -> list[Point]:
        bounds = resolution.bounds(self.period)
        starts = np.array([self.slot_of(start) for start in bounds[:-1]])

        def sums(intervals: Intervals) -> list[Sums]:
            return list(map(Sums.of, intervals.sums(starts=starts, counted=self.counted).tolist()))

        off_peak: Sequence[Sums | None] = [None] * len(starts)
        if off_peak_from:
            mask = metering.off_peak_mask(self.period, off_peak_from)
            off_peak = sums(self.intervals.only(mask))
        rows = zip(pairwise(bounds), sums(self.intervals), off_peak, strict=True)
        return [Point(*span, totals, self._due(*span), low) for span, totals, low in rows]

    def slot_of(self, instant: datetime) -> int:
        return (instant - self._starts_at) // QUARTER

    @cached_property
    def intervals(self) -> Intervals:
        own = np.zeros(self.slot_of(self.period.ends_at), np.bool_)
        for days in self.own_days:
            own[self.slot_of(days.starts_at) : self.slot_of(days.ends_at)] = True
        stored = metering.read_usage([self.ean], self.period)
        return intervals_of(stored.imports, stored.exports).only(own)

    @cached_property
    def counted(self) -> Mask:
        slots = np.arange(self.slot_of(self.period.ends_at))
        return slots < (self.slot_of(self.up_to) if self.up_to else 0)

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
