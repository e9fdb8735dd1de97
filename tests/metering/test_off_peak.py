from datetime import time

import pytest

from apps.metering.queries import off_peak_mask
from tests.support.metering import days


@pytest.mark.parametrize(("starts", "last_normal"), [(time(23), 91), (time(21), 83)])
def test_a_working_day_is_normal_from_seven_until_the_connections_evening(starts, last_normal):
    normal = (~off_peak_mask(days("2026-10-05"), starts)).nonzero()[0]

    assert normal.tolist() == list(range(28, last_normal + 1))


def test_the_weekdays_that_are_off_peak_all_day_are_the_seven_holidays():
    weekdays = [day for day in days("2026-01-01", "2027-01-01") if day.weekday() < 5]

    off = [f"{day:%m-%d}" for day in weekdays if off_peak_mask(days(str(day))).all()]

    assert off == ["01-01", "04-06", "04-27", "05-14", "05-25", "12-25"]  # the 26th is a Saturday
    assert off_peak_mask(days("2025-12-26")).all()


def test_the_morning_after_a_clock_change_still_starts_at_seven():
    mask = off_peak_mask(days("2025-10-25", "2025-10-28"))

    assert mask.argmin() == 96 + 100 + 28
