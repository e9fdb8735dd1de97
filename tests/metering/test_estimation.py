from datetime import timedelta

import pytest
from django.utils import timezone

from apps.metering import operations
from apps.metering.events import ReadingReceived
from tests.support.bus import published
from tests.support.contracts import EAN, add_household
from tests.support.metering import days, registers, stored, upload, upload_flat, upload_registers

START, GAP, END = "2026-09-01", "2026-09-15", "2026-09-26"  # END is ten days ago


def estimate_due():
    return sum(operations.estimate_due_gaps(now=timezone.now()))


@pytest.fixture
def household(api):
    return add_household(api, from_=START)


def test_a_gap_waits_for_the_grace_period(api, household, clock):
    upload_flat(api, START, "2026-09-25", 0.1)

    estimate_due()
    assert stored("2026-09-25").estimated.all()
    assert stored(END).missing.all()
    assert stored("2026-08-31").missing.all()
    assert estimate_due() == 0

    clock.advance(timedelta(days=1))
    estimate_due()
    assert stored(END).estimated.all()


def test_a_gap_of_up_to_two_hours_is_interpolated(api, household):
    upload_flat(api, START, GAP, 2)
    upload(api, GAP, [0.1] + [None] * 8 + [1.0] + [None] * 9 + [1.0])

    estimate_due()

    series = stored(GAP)
    assert series.values[:10].tolist() == list(range(100, 1001, 100))
    assert series.values[10:19].tolist() == pytest.approx([2000] * 9, rel=0.05)
    assert series.estimated[:10].tolist() == [False] + [True] * 8 + [False]


def test_a_longer_gap_comes_from_like_days_and_never_from_estimates(api, household):
    for day in days(START, END):
        evening = 1 if day.weekday() < 5 else 0
        if str(day) == "2026-09-14":
            upload(api, str(day), [4] * 96, quality="estimated")
        elif str(day) not in (GAP, "2026-09-19"):
            upload(api, str(day), [0.1] * 72 + [evening] * 24)

    estimate_due()

    tuesday, saturday = stored(GAP).values, stored("2026-09-19").values
    assert tuesday[:72].tolist() == pytest.approx([100] * 72, rel=0.03)
    assert tuesday[80] > 800 > saturday[80]
    assert set(stored("2026-09-14").values) == {4000}


def test_without_history_the_expected_yearly_use_is_spread(api):
    add_household(api, connection={"expectedYearlyUse": 3650}, from_="2025-01-01", to="2026-02-01")

    estimate_due()

    assert stored("2025-01-01", "2026-01-01").values.sum() == pytest.approx(3_650_000, rel=0.002)
    assert stored("2026-01-31").estimated.all()
    assert stored("2026-02-01").missing.all()
    assert stored("2025-06-01", direction="export").versions == [0]


def test_estimates_give_way_to_readings_and_the_rest_are_made_again(api, household):
    estimate_due()

    upload(api, GAP, [0.2, None, 0.4])
    estimate_due()

    series = stored(GAP)
    assert series.values[:3].tolist() == [200, 300, 400]
    assert series.estimated[:3].tolist() == [False, True, False]


def test_estimates_are_scaled_to_the_advance_once_it_is_known(api, household):
    upload_flat(api, START, GAP, 0.1)
    estimate_due()

    upload_registers(api, registers("2026-09-14", 100), registers("2026-09-17", 150))
    estimate_due()

    series = stored("2026-09-14", "2026-09-17")
    assert (series.values.sum(), series.estimated.sum()) == (50_000, 192)


def test_what_is_held_for_staff_is_not_estimated(api, household):
    upload_registers(api, registers("2026-09-14", 100), registers(GAP, 50))

    estimate_due()

    assert stored("2026-09-14").held.all()


def test_export_is_estimated_from_its_first_reading_until_the_panels_seem_gone(api):
    add_household(api, from_="2026-06-01")
    upload_flat(api, "2026-06-01", END, 0.1)
    upload_flat(api, "2026-07-01", "2026-07-10", 0.2, direction="export")

    estimate_due()

    before, soon, late = (
        stored(day, direction="export") for day in ("2026-06-30", "2026-07-11", GAP)
    )
    assert not (before.estimated | before.missing).any()
    assert (soon.estimated.all(), soon.values.min() > 150) == (True, True)
    assert (late.estimated.all(), late.values.sum()) == (True, 0)


def test_one_connection_can_be_estimated_up_to_now_on_demand(api, household):
    upload_flat(api, START, "2026-10-05", 0.1)

    def estimate():
        return operations.estimate_gaps(EAN, period=days(START, "2026-10-07"), now=timezone.now())

    assert estimate() == 96 + 48
    events = len(published(ReadingReceived))
    assert (estimate(), len(published(ReadingReceived))) == (96 + 48, events)
