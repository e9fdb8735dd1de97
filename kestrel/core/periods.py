"""Runs of local calendar days."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise

from dateutil.relativedelta import relativedelta
from django.utils import timezone

from kestrel.core.refusals import Refusal

DAY = timedelta(days=1)


def midnight(day: date) -> datetime:
    """The instant at which a local day starts; in UTC, so that arithmetic on it is exact."""
    return datetime.combine(day, time(), timezone.get_default_timezone()).astimezone(UTC)


def add_months(day: date, months: int) -> date:
    """The same day of another month, or that month's last day when it is shorter."""
    return day + relativedelta(months=months)


class EmptyPeriod(Refusal):
    pass


@dataclass(frozen=True, slots=True, order=True)
class Period:
    """At least one day: `start` is included, `end` is not."""

    start: date
    end: date

    def __post_init__(self) -> None:
        if self.end <= self.start:
            raise EmptyPeriod(f"A period from {self.start} must end after it, not on {self.end}.")

    def __str__(self) -> str:
        return f"{self.start} to {self.end}"

    def __contains__(self, day: date) -> bool:
        return self.start <= day < self.end

    def __iter__(self) -> Iterator[date]:
        return (self.start + DAY * number for number in range(self.days))

    @classmethod
    def day(cls, day: date) -> "Period":
        return cls(day, day + DAY)

    @classmethod
    def month_of(cls, day: date) -> "Period":
        first = day.replace(day=1)
        return cls(first, add_months(first, 1))

    @classmethod
    def year_of(cls, day: date) -> "Period":
        return cls(date(day.year, 1, 1), date(day.year + 1, 1, 1))

    @property
    def days(self) -> int:
        return (self.end - self.start).days

    @property
    def last_day(self) -> date:
        return self.end - DAY

    @property
    def starts_at(self) -> datetime:
        return midnight(self.start)

    @property
    def ends_at(self) -> datetime:
        return midnight(self.end)

    def within(self, start: date, end: date | None) -> "Period | None":
        """The days that also lie from `start` up to `end`, which may be open."""
        start, end = max(self.start, start), min(self.end, end or self.end)
        return Period(start, end) if start < end else None

    def cut_at(self, days: Iterable[date]) -> "list[Period]":
        """Consecutive parts, with a new one starting on each of these days that lies inside."""
        bounds = sorted({self.start, self.end, *(day for day in days if day in self)})
        return [Period(start, end) for start, end in pairwise(bounds)]

    def months(self) -> "list[Period]":
        """One part per calendar month; the first and the last may be short."""
        first = self.start.replace(day=1)
        count = (self.end.year - first.year) * 12 + self.end.month - first.month
        return self.cut_at(add_months(first, number + 1) for number in range(count))
