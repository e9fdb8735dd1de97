from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import accumulate, count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.metering import queries
from apps.metering.queries import Quality
from tests.support.contracts import EAN, add_connection, ean_of
from tests.support.metering import days, findings, registers, stored, upload, upload_registers

DAY = "2026-10-05"  # a Monday
numbers = count(1)


def at(clock):
    return f"{DAY}T{clock}+02:00"


def hourly(*totals, first=0, **fields):
    return [
        registers(at(f"{hour:02}:00"), total, **fields) for hour, total in enumerate(totals, first)
    ]


def statuses(api):
    items = api.get(f"/connections/{EAN}/register-readings", expect=200).json()["items"]
    return [each["status"] for each in sorted(items, key=lambda each: each["readAt"])]


@pytest.fixture(params=["at once", "one by one", "newest first"])
def send(api, request):
    def send(readings):
        ordered = readings[::-1] if request.param == "newest first" else readings
        for batch in [ordered] if request.param == "at once" else [[each] for each in ordered]:
            upload_registers(api, *batch)

    add_connection(api)
    return send


@pytest.mark.parametrize("installed", [1, 2])
def test_a_swap_counts_what_each_meter_measured(api, send, installed):
    send(hourly(17000, 17004, meter="old") + hourly(12, 15, first=installed, meter="new"))

    series = stored(DAY)
    assert (series.values.sum(), series.missing[: 4 * installed + 4].any()) == (7000, False)
    assert findings(api) == []


def test_a_long_time_between_two_meters_is_a_gap(api, send):
    send(hourly(17000, 17004, meter="old") + hourly(12, 15, first=8, meter="new"))

    series = stored(DAY)
    assert (series.values.sum(), series.missing[4:32].all()) == (7000, True)


def test_a_register_rolls_over(api, send):
    send(hourly("99999.900", "00000.150"))

    assert (stored(DAY).values.sum(), findings(api)) == (250, [])


@pytest.mark.parametrize(("before", "after"), [("13423.700", "13423.900"), ("99999.7", "99999.9")])
def test_a_passing_false_zero_is_set_aside(api, send, before, after):
    send(hourly(before, 0, after))

    series = stored(DAY)
    assert (series.values.sum(), series.held.any(), findings(api)) == (200, False, [])
    assert statuses(api) == ["counted", "false_zero", "counted"]


@pytest.mark.parametrize(
    "fallen", [(95_000, 100, 101), (500, 450, 452), (500, 450, 503), (500, 0, 1)]
)
def test_any_other_fall_is_kept_but_held(api, send, fallen):
    send(hourly(fallen[0] - 1, *fallen))

    series = stored(DAY)
    assert series.values.sum() == 1000
    assert series.held.nonzero()[0].tolist() == list(range(4, 12))
    assert findings(api) == ["falling_register"]


def test_a_correction_closes_the_finding_of_a_fall(api, send):
    send(hourly(500, 5010, 502, 503, 504, 505))

    assert upload_registers(api, *hourly(501, first=1))["corrected"] == 1

    series = stored(DAY)
    assert (series.values.sum(), series.held.any(), findings(api)) == (5000, False, [])
    assert statuses(api).count("replaced") == 1


def test_two_meters_at_once_are_not_taken_for_swaps(api):
    upload_registers(
        api, *hourly(1, meter="A"), *hourly(70, first=1, meter="B"), *hourly(3, first=2, meter="A")
    )

    assert "falling_register" in findings(api)


def test_a_reading_without_a_serial_number_is_of_the_meter_in_place(api, send):
    send(
        hourly(10, multiplier="2.5")
        + hourly(12, first=1, meter=None)
        + hourly(13, first=2, multiplier="2.5")
    )

    assert stored(DAY).values.sum() == 7500


def test_an_upload_cannot_change_a_known_meters_multiplier_and_says_so(api):
    add_connection(api)
    upload_registers(api, *hourly(10))

    answer = upload_registers(api, *hourly(11, first=1, multiplier=40))

    assert [each["code"] for each in answer["warnings"]] == ["meter_differs"]
    assert stored(DAY).values.sum() == 1000


def test_what_an_outage_left_out_is_estimated_from_the_advance(api):
    upload(api, DAY, [1] * 30 + [None] * 36 + [1] * 15)
    upload_registers(api, registers(DAY, 1000), registers("2026-10-06", 1090))
    upload(api, at("20:15"), [1] * 15)

    series = stored(DAY)
    assert series.values.sum() == 90_000
    assert (series.values[series.estimated].sum(), series.estimated.sum()) == (30_000, 36)
    assert set(series.values[~series.estimated]) == {1000}


def test_an_advance_never_replaces_finer_data_but_warns_when_it_differs(api):
    add_connection(api)
    upload(api, DAY, [0.1] * 4)
    upload_registers(api, *hourly("10.1", "12.1"))
    assert (stored(DAY).values.sum(), findings(api)) == (400, ["registers_disagree"])

    upload(api, DAY, [0.5] * 4)
    assert findings(api) == []


def test_a_long_advance_is_spread_over_each_registers_own_hours(api):
    add_connection(api, offPeakFrom="21:00")
    upload_registers(
        api,
        registers("2026-10-02", importNormal=100, importOffPeak=200),
        registers("2026-10-06", importNormal=130, importOffPeak=207),
    )

    series = stored("2026-10-02", "2026-10-06")
    off_peak = queries.off_peak_mask(days("2026-10-02", "2026-10-06"), time(21))
    assert (series.values[~off_peak].sum(), series.values[off_peak].sum()) == (30_000, 7000)
    assert series.coarse.all()


def test_a_years_export_follows_the_sun_and_its_gas_the_cold(api):
    gas = ean_of(2)
    upload_registers(
        api,
        registers("2025-07-01", export=0),
        registers("2026-07-01", export=3000),
        registers("2025-07-01", m3=0, ean=gas),
        registers("2026-07-01", m3=1000, ean=gas),
    )

    def total(month, **channel):
        return stored(f"{month}-01", f"{month}-29", **channel).values.sum()

    assert stored("2025-07-01", "2026-07-01", direction="export").values.sum() == 3_000_000
    assert total("2026-06", direction="export") > 8 * total("2025-12", direction="export")
    assert stored("2026-06-21", direction="export").values[:16].sum() == 0
    assert total("2026-01", ean=gas) > 5 * total("2025-07", ean=gas)


def test_finer_readings_are_summed_over_the_registers_and_the_clock_decides(api):
    add_connection(api)
    minutes = [(0, 1, 5), (5, 1.1, 5.1), (10, 1.2, 5.2), (15, 1.3, 5.3), (20, 9, 9)]
    upload_registers(
        api,
        *(registers(at(f"12:{m:02}:04"), importNormal=n, importOffPeak=o) for m, n, o in minutes),
    )

    series = stored(DAY)
    assert (series.values.sum(), series.qualities[48]) == (600, Quality.MEASURED)
    assert findings(api) == ["off_peak_disagrees"]


def test_a_quarter_of_a_live_meter_shows_only_when_it_is_over(api, clock):
    for minute in range(0, 21, 2):
        assert stored(DAY).missing.all() == (minute <= 16)
        clock.set(at(f"12:{minute:02}:10"))
        upload_registers(api, registers(at(f"12:{minute:02}:10"), 100 + minute / 100))

    assert stored(DAY).values[48:50].tolist() == [140, 0]


def test_the_same_readings_again_change_nothing(api):
    upload_registers(api, *hourly(1, 2, export=5))

    assert upload_registers(api, *hourly(1, 2, export=5))["duplicates"] == 2
    assert stored(DAY).versions == [1]


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"import": -1}, "bad_value"),
        ({"import": "NaN"}, "bad_value"),
        ({"import": "1_300"}, "bad_value"),
        ({"multiplier": "1_0"}, "bad_value"),
        ({"import": None}, "bad_value"),
        ({"importNormal": 1, "importOffPeak": 1}, "bad_value"),
        ({"m3": 1}, "wrong_unit"),
        ({"meter": "a\0b"}, "bad_meter"),
        ({"multiplier": 0}, "bad_meter"),
        ({"readAt": f"{DAY}T00:00:00"}, "no_offset"),
        ({"readAt": "2026-10-07T00:00:00Z"}, "in_the_future"),
    ],
)
def test_a_bad_register_reading_is_rejected_alone(api, fields, code):
    good = registers(DAY, 5)

    answer = upload_registers(api, good | fields, good, expect=207)

    assert (answer["accepted"], answer["rejected"][0]["code"]) == (1, code)


def test_the_reading_nearest_to_a_moment_can_be_looked_up(api):
    upload_registers(api, registers("2026-10-01", 7), *hourly(10, 11, 0))
    near, far = (datetime.fromisoformat(each) for each in (at("05:00"), "2026-10-03T00:00Z"))

    found = queries.registers_near([(EAN, near), (EAN, far)])

    assert [(each.meter, each.total) for each in found[EAN, near]] == [("M-1", Decimal(11))]
    assert found[EAN, far] == []
    assert queries.latest_registers(EAN) == found[EAN, near]


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(1, 400), *[st.integers(0, 10**5)] * 2), min_size=1, max_size=5)
)
def test_advances_become_intervals_with_their_exact_total(api, steps):
    ean, start = ean_of(next(numbers)), datetime.fromisoformat("2026-03-27T00:00:00+01:00")
    running = list(
        zip(*(accumulate(each, initial=0) for each in zip(*steps, strict=True)), strict=True)
    )

    upload_registers(
        api,
        *(
            registers(
                (start + timedelta(minutes=15 * q)).isoformat(),
                ean=ean,
                importNormal=n / 1000,
                importOffPeak=o / 1000,
            )
            for q, n, o in running
        ),
    )

    series = stored("2026-03-27", "2026-04-20", ean=ean)
    quarters, normal, off_peak = running[-1]
    assert (series.values.sum(), (~series.missing).sum()) == (normal + off_peak, quarters)


@settings(max_examples=20)
@given(
    st.lists(
        st.sampled_from([0, 0, 40, 99_998, 99_999, 1, *range(100, 110)]), min_size=3, max_size=9
    ),
    st.integers(0, 9),
    st.sampled_from([5, 15, 60]),
    st.randoms(use_true_random=False),
)
def test_swaps_zeros_and_falls_end_the_same_in_any_order(api, totals, swap, minutes, random):
    start = datetime.fromisoformat(at("01:00"))
    readings = [
        registers(
            (start + timedelta(minutes=minutes * n)).isoformat(), total, meter="AB"[n >= swap]
        )
        for n, total in enumerate(totals)
    ]

    def series_after(batches):
        ean = ean_of(next(numbers))
        for batch in batches:
            upload_registers(api, *(each | {"ean": ean} for each in batch))
        series = stored(DAY, ean=ean)
        falls = queries.open_findings(ean).count()
        return series.values.tolist(), series.qualities.tolist(), series.held.tolist(), falls

    one_by_one = [[each] for each in random.sample(readings, len(readings))]
    assert series_after(one_by_one) == series_after([readings])
