"""The days on which euro payments settle between banks."""

from datetime import date
from functools import lru_cache

import holidays

from kestrel.core.periods import DAY


@lru_cache(maxsize=1024)
def business_day_from(day: date) -> date:
    """This day, or else the first after it, that is no weekend and no TARGET closing day."""
    while not holidays.financial_holidays("XECB", years=day.year).is_working_day(day):
        day += DAY
    return day


def first_day_to_ask(today: date) -> date:
    """The first business day that leaves a whole one, after today, to hand the file in."""
    return business_day_from(business_day_from(today + DAY) + DAY)
