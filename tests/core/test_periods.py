from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kestrel.core.periods import EmptyPeriod, Period, add_months

days = st.dates(date(2023, 1, 1), date(2028, 1, 1))
periods = st.builds(lambda start, n: Period(start, start + timedelta(n)), days, st.integers(1, 800))


def test_a_day_of_a_clock_change_has_23_or_25_hours():
    spring, autumn = Period.day(date(2026, 3, 29)), Period.day(date(2026, 10, 25))

    assert spring.ends_at - spring.starts_at == timedelta(hours=23)
    assert autumn.ends_at - autumn.starts_at == timedelta(hours=25)


def test_a_period_without_days_is_refused():
    with pytest.raises(EmptyPeriod, match="must end after"):
        Period(date(2026, 1, 1), date(2026, 1, 1))


def test_a_month_after_the_31st_is_the_last_day_of_a_short_month():
    assert add_months(date(2026, 1, 31), 1) == date(2026, 2, 28)


@given(periods, st.lists(days))
def test_cutting_keeps_every_day_once(period, cuts):
    assert [day for part in period.cut_at(cuts) for day in part] == list(period)


@given(periods)
def test_months_are_one_part_for_each_calendar_month(period):
    months = [{(day.year, day.month) for day in part} for part in period.months()]

    assert months == [{month} for month in sorted({(day.year, day.month) for day in period})]


@given(periods, periods)
def test_within_gives_the_shared_days(one, other):
    assert set(one.within(other.start, other.end) or []) == set(one) & set(other)
