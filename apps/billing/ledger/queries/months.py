"""Which months are closed."""

from datetime import date

from django.db.models import Max, Min

from apps.billing.ledger.models import ClosedMonth, Posting
from kestrel.core.periods import Period, add_months


def first_open_day() -> date | None:
    """None while no month is closed."""
    day: date | None = ClosedMonth.objects.aggregate(day=Max("ends_on"))["day"]
    return day


def months_to_close(*, today: date) -> list[Period]:
    """Those that are over and open, oldest first. The first of all has the first booking."""
    end = today.replace(day=1)
    if not (start := first_open_day()):
        booked = Posting.objects.aggregate(day=Min("booked_on", default=today))["day"]
        start = min(booked.replace(day=1), add_months(end, -1))
    return Period(start, end).months() if start < end else []
