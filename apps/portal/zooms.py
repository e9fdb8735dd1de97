"""The spans that the usage page shows, and how each is cut into bars."""

from datetime import date, datetime
from enum import StrEnum

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from apps.metering.queries import QUARTER
from kestrel.core.periods import DAY, Period, add_months, midnight

WEEK = 7 * DAY
YEARS_AT_A_TIME = 5


class Resolution(StrEnum):
    QUARTER = "quarter"
    HOUR = "hour"
    DAY = "day"
    MONTH = "month"
    YEAR = "year"

    @property
    def is_within_day(self) -> bool:
        return self in (Resolution.QUARTER, Resolution.HOUR)

    def bounds(self, period: Period) -> list[datetime]:
        """Where each point starts, and lastly where the period ends."""
        if self.is_within_day:
            start, step = period.starts_at, QUARTER * (1 if self == "quarter" else 4)
            return [start + step * n for n in range((period.ends_at - start) // step + 1)]
        days = [
            day
            for day in period
            if day == period.start
            or self == "day"
            or (day.day == 1 and (self == "month" or day.month == 1))
        ]
        return [*map(midnight, days), period.ends_at]


class Zoom(TextChoices):
    DAY = "day", _("Day")
    WEEK = "week", _("Week")
    MONTH = "month", _("Month")
    YEAR = "year", _("Year")
    YEARS = "years", _("Years")

    @property
    def resolution(self) -> Resolution:
        bars = {
            Zoom.DAY: Resolution.QUARTER,
            Zoom.YEAR: Resolution.MONTH,
            Zoom.YEARS: Resolution.YEAR,
        }
        return bars.get(self, Resolution.DAY)

    @property
    def closer(self) -> "Zoom | None":
        """What opening one of its bars shows."""
        return {Zoom.DAY: None, Zoom.YEAR: Zoom.MONTH, Zoom.YEARS: Zoom.YEAR}.get(self, Zoom.DAY)

    def around(self, day: date) -> Period:
        match self:
            case Zoom.DAY:
                return Period.day(day)
            case Zoom.WEEK:
                monday = day - DAY * day.weekday()
                return Period(monday, monday + WEEK)
            case Zoom.MONTH:
                return Period.month_of(day)
            case Zoom.YEAR:
                return Period.year_of(day)
        return Period(date(day.year + 1 - YEARS_AT_A_TIME, 1, 1), date(day.year + 1, 1, 1))

    def year_before(self, period: Period) -> Period:
        """The same dates, so that a day lies beside the same day at every zoom."""
        if self in (Zoom.DAY, Zoom.WEEK):
            return Period(year_before(period.start), year_before(period.last_day) + DAY)
        return self.around(year_before(period.start))


def year_before(day: date) -> date:
    """29 February lies beside the 28th."""
    return add_months(day, -12)
