from datetime import timedelta

import pytest
from django.utils import timezone

from apps.metering import operations
from apps.metering.models import Finding
from tests.support.bus import drain
from tests.support.contracts import add_connection, add_household, ean_of
from tests.support.metering import (
    findings,
    registers,
    stored,
    upload,
    upload_flat,
    upload_registers,
)

DAY = "2026-10-05"


@pytest.mark.parametrize(
    ("kwh", "found"),
    [
        (5, []),
        (5.1, ["unusual_use"]),
        (5.2, ["over_capacity", "unusual_use"]),
        (12.9, ["over_capacity", "unusual_use"]),
        (13, ["impossible_value"]),
    ],
)
def test_only_a_value_over_three_times_the_capacity_is_held(api, kwh, found):
    add_connection(api, capacity="3x25A")  # 4.3125 kWh a quarter

    upload(api, DAY, kwh)

    assert (stored(DAY).values[0], stored(DAY).held.any()) == (kwh * 1000, kwh == 13)
    assert findings(api) == found


def test_a_finding_closes_itself_when_the_last_bad_value_is_corrected(api):
    add_connection(api)
    upload(api, "2026-10-04", 50)
    upload(api, DAY, 60)
    assert findings(api) == ["impossible_value"]

    upload(api, DAY, 0.6)
    assert findings(api) == ["impossible_value"]
    upload(api, "2026-10-04", 0.5)
    assert (findings(api), Finding.objects.count()) == ([], 1)


def test_unusual_use_is_judged_against_the_meters_own_history(api):
    quiet, busy = ean_of(1), ean_of(2)
    for ean, usual, today in [(quiet, 0.1, 2), (busy, 4, 6)]:
        add_connection(api, ean=ean, capacity="3x80A")
        upload_flat(api, "2026-09-20", DAY, usual, ean=ean)
        upload(api, DAY, today, ean=ean)

    assert findings(api) == ["unusual_use"]
    assert Finding.objects.get().ean == quiet


def test_unusual_use_warns_once_per_episode(api):
    add_connection(api, capacity=...)
    for start in ["2026-08-01T10:00:00Z", "2026-08-01T10:15:00Z", "2026-08-02T10:00:00Z"]:
        upload(api, start, 6)
        assert findings(api) == ["unusual_use"]

    upload(api, DAY, 6)
    assert findings(api) == ["unusual_use"] * 2


def test_a_week_without_import_warns_until_import_returns(api):
    add_connection(api)
    upload_flat(api, "2026-09-28", "2026-10-04", 0)
    assert findings(api) == []
    upload_flat(api, "2026-10-04", DAY, 0)
    assert findings(api) == ["no_import"]

    upload(api, DAY, 0.1)
    assert findings(api) == []


def test_months_without_gas_or_export_are_no_finding(api):
    add_connection(api)
    add_connection(api, ean=ean_of(2), commodity="gas")
    upload_flat(api, "2026-06-01", DAY, 0, direction="export")
    upload_flat(api, "2026-06-01", DAY, 0, unit="m3", ean=ean_of(2))

    assert findings(api) == []


def test_an_unregistered_ean_waits_in_the_queue_and_is_judged_once_it_is_registered(api):
    upload(api, DAY, 4.9)
    assert findings(api) == ["unregistered"]
    upload(api, DAY, 0.1, direction="export")
    assert findings(api) == ["unregistered"]

    add_connection(api, capacity="1x25A")
    assert stored(DAY).held[0]
    operations.take_up_registered(now=timezone.now())

    assert findings(api) == ["impossible_value"]


def test_a_silent_meter_is_reported_once_until_it_sends_again(api, clock):
    def report():
        operations.report_silent_meters(now=timezone.now())
        return findings(api)

    add_household(api)
    upload(api, DAY, 0.1)
    assert report() == []
    clock.advance(timedelta(days=2))
    assert report() == report() == ["silent_meter"]

    upload(api, "2026-10-08", 0.1)
    assert findings(api) == report() == []


def test_a_meter_whose_export_alone_has_stopped_is_silent_until_that_is_sent_again(api, clock):
    add_household(api)
    upload(api, "2026-10-01", 0.1, direction="export")
    upload(api, DAY, 0.1)
    findings(api)

    for _ in range(2):
        operations.report_silent_meters(now=timezone.now())

    assert Finding.objects.get().detail == "No export reading since 1 Oct 2026 00:15."
    upload(api, DAY, 0.1, direction="export")
    assert findings(api) == []


def test_a_meter_that_never_sent_anything_is_silent_too(api):
    add_household(api)
    add_household(api, 2, from_="2026-10-05")

    operations.report_silent_meters(now=timezone.now())

    assert Finding.objects.get().detail == "No reading since 1 Jan 2026 00:00."


def test_a_change_of_connection_judges_its_readings_and_spreads_its_registers_again(api):
    add_connection(api, capacity="1x25A")
    upload(api, "2026-10-01", 4.9)
    upload_registers(
        api,
        registers(DAY, importNormal=0, importOffPeak=0),
        registers("2026-10-06", importNormal=9, importOffPeak=0),
    )
    assert (findings(api), stored(DAY).values[84:92].all()) == (["impossible_value"], True)

    api.patch(
        f"/connections/{ean_of(1)}", {"capacity": "3x35A", "offPeakFrom": "21:00"}, expect=200
    )
    drain("metering.connections")

    assert (findings(api), stored("2026-10-01").held.any()) == ([], False)
    assert (stored(DAY).values.sum(), stored(DAY).values[84:].any()) == (9000, False)


def test_registers_from_before_the_registration_follow_the_connections_own_hours(api):
    upload_registers(
        api,
        registers(DAY, importNormal=0, importOffPeak=0),
        registers("2026-10-06", importNormal=9, importOffPeak=0),
    )
    add_connection(api, offPeakFrom="21:00")

    operations.take_up_registered(now=timezone.now())

    assert stored(DAY).values.nonzero()[0].tolist() == list(range(28, 84))
