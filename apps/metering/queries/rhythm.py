"""How soon a meter's readings usually arrive."""

from datetime import date, timedelta
from statistics import median_high

from apps.metering.store import codes, grid, tables
from apps.metering.store.channels import Direction, channel_of
from kestrel.core.periods import DAY, Period

DAYS_TO_JUDGE_BY = 7


def usual_delay(ean: str, last_day: date) -> timedelta | None:
    """How long after its start a day's first interval is recorded, over the week up to this day.

    That is some minutes for a meter that streams, and over a day for one that sends each morning.
    None for a meter that gives no hours or quarter-hours.
    """
    days = Period(last_day - DAY * (DAYS_TO_JUDGE_BY - 1), last_day + DAY)
    channel = channel_of(ean, Direction.IMPORT)
    stored = tables.read_days([(channel, grid.day_number(day)) for day in days]).by_day()
    delays = []
    for day, day_codes, stamps in zip(days, stored.codes, stored.stamps, strict=True):
        is_fine = codes.QUALITY[day_codes] > codes.Quality.COARSE
        if is_fine.any():
            first = int(is_fine.argmax())
            recorded_at, _ = codes.read_stamp(int(stamps[first]))
            delays.append(recorded_at - Period.day(day).starts_at - grid.QUARTER * first)
    return max(median_high(delays), timedelta()) if delays else None
