from datetime import timedelta

import pytest

from apps.metering import queries
from apps.metering.queries import Quality
from kestrel.access.models import Scope
from tests.support.api import Api
from tests.support.contracts import EAN, add_connection, ean_of
from tests.support.metering import days, reading, stored, upload, upload_flat

DAY = "2026-10-05"
NOTHING = {"accepted": 0, "duplicates": 0, "corrected": 0, "ignored": 0}


def counts(answer):
    return {name: answer[name] for name in NOTHING if answer[name]}


def test_a_run_is_stored_on_the_grid_with_its_gaps_missing(api):
    add_connection(api)

    answer = upload(api, f"{DAY}T00:15:00+02:00", [0.11, None, "0.09", 0])

    assert answer == NOTHING | {"accepted": 3, "rejected": [], "warnings": []}
    series = stored(DAY)
    assert series.values[:5].tolist() == [0, 110, 0, 90, 0]
    assert series.missing[:6].tolist() == [True, False, True, False, False, True]


def test_export_does_not_replace_import(api):
    api.post("/readings", [reading(DAY, 0.4), reading(DAY, 0.1, direction="export")], expect=200)

    assert (stored(DAY).values[0], stored(DAY, direction="export").values[0]) == (400, 100)


@pytest.mark.parametrize(("day", "quarters"), [("2026-03-29", 92), ("2025-10-26", 100)])
def test_a_run_follows_the_clock_change(api, day, quarters):
    upload(api, day, [0.001 * n for n in range(quarters + 1)])

    assert stored(day).values.tolist() == list(range(quarters))
    assert stored(str(days(day).end)).values[0] == quarters


def test_a_coarser_reading_is_spread_with_its_total_kept(api):
    assert counts(upload(api, DAY, [1.001, None, 0.002], resolution="PT1H")) == {"accepted": 8}

    series = stored(DAY)
    assert series.values[:12].tolist() == [250, 250, 250, 251, 0, 0, 0, 0, 0, 1, 0, 1]
    assert series.qualities[[0, 4]].tolist() == [Quality.SPREAD, Quality.MISSING]


def test_a_daily_reading_covers_its_local_day_and_is_too_coarse_for_a_dynamic_price(api):
    upload(api, "2025-10-25", [9, 10, 11], resolution="P1D")

    long_day = stored("2025-10-26")
    assert (long_day.values.sum(), long_day.coarse.sum()) == (10_000, 100)
    assert stored("2025-10-27").values.sum() == 11_000


def test_finer_readings_are_summed_and_an_incomplete_quarter_stays_missing(api):
    upload(api, DAY, [0.1, 0.2, 0.3, 0.1, None, 0.1], resolution="PT5M")

    series = stored(DAY)
    assert (series.values[0], series.qualities[0], series.missing[1]) == (
        600,
        Quality.MEASURED,
        True,
    )


def test_amounts_are_rounded_half_up_to_the_watt_hour(api):
    upload(api, DAY, [0.0005, 1.0005, 0.0004, 8.2, "1999.9995"])

    assert stored(DAY).values[:5].tolist() == [1, 1001, 0, 8200, 2_000_000]


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"ean": "87168740000000001"}, "bad_ean"),
        ({"ean": "٨" * 18}, "bad_ean"),
        ({"ean": 871687400000000017}, "invalid"),
        ({"kwh": -0.0001}, "bad_value"),
        ({"kwh": [0.1, "NaN"]}, "bad_value"),
        ({"kwh": "much"}, "bad_value"),
        ({"kwh": "1_0"}, "bad_value"),
        ({"kwh": 1e30}, "bad_value"),
        ({"kwh": None}, "bad_value"),
        ({"kwh": []}, "bad_value"),
        ({"kwh": True}, "invalid"),
        ({"m3": 1}, "bad_value"),
        ({"kwh": None, "m3": 1}, "wrong_unit"),
        ({"directon": "export"}, "invalid"),
        ({"intervalStart": f"{DAY}T02:10:00+02:00"}, "off_grid"),
        ({"intervalStart": f"{DAY}T02:15:00"}, "no_offset"),
        ({"intervalStart": "yesterday"}, "bad_time"),
        ({"intervalStart": "0001-01-01T00:00:00+14:00"}, "out_of_range"),
        ({"intervalStart": "2026-10-06T12:15:00+02:00"}, "in_the_future"),
        ({"kwh": [0.1] * 200}, "in_the_future"),
        ({"resolution": "P300D"}, "in_the_future"),
        ({"intervalStart": "2026-10-06T00:00:00+02:00", "resolution": "P1D"}, "in_the_future"),
        ({"recordedAt": f"{DAY}T02:15:00"}, "no_offset"),
        ({"resolution": "PT20M"}, "bad_resolution"),
        ({"resolution": "PT0S"}, "bad_resolution"),
        ({"resolution": "PT5M"}, "off_grid"),
    ],
)
def test_a_bad_reading_is_rejected_with_its_cause_and_blocks_no_other(api, fields, code):
    good = reading(DAY, 0.1)

    answer = api.post("/readings", [good, good | fields], expect=207).json()

    assert counts(answer) == {"accepted": 1}
    assert [(each["index"], each["code"]) for each in answer["rejected"]] == [(1, code)]


def test_an_upload_that_is_all_bad_is_a_problem_that_still_lists_each(api):
    response = api.post("/readings", [reading(DAY, -1), 7], expect=422)

    assert response["Content-Type"] == "application/problem+json"
    assert [each["index"] for each in response.json()["rejected"]] == [0, 1]


def test_an_unknown_ean_with_a_wrong_check_digit_is_stored_with_warnings(api):
    answer = upload(api, DAY, 0.42, ean="871687400000000017")

    assert {each["code"] for each in answer["warnings"]} == {
        "unregistered_ean",
        "wrong_check_digit",
    }
    assert stored(DAY, ean="871687400000000017").values[0] == 420


def test_readings_in_the_wrong_unit_from_before_the_registration_are_never_billed(api):
    upload(api, DAY, [1, 2])
    add_connection(api, commodity="gas")
    assert stored(DAY).held[:2].all()

    upload(api, DAY, m3=0.1)

    series = stored(DAY)
    assert (series.values.sum(), series.held.any(), series.missing[1]) == (100, False, True)


def test_a_token_uploads_only_for_its_own_eans(api):
    own = Api(Scope.UPLOAD, [EAN])
    foreign = reading(DAY, 1, ean=ean_of(2))

    answer = own.post("/readings", [reading(DAY, 1), foreign], expect=207).json()
    own.post("/readings", foreign, expect=403)

    assert answer["rejected"][0]["code"] == "foreign_ean"
    assert stored(DAY, ean=ean_of(2)).missing.all()
    Api(Scope.READ).post("/readings", reading(DAY, 1), expect=403)


def test_a_meter_exports_nothing_before_its_first_export_and_has_gaps_after_it(api):
    upload_flat(api, "2026-10-01", "2026-10-04", 0.1)
    assert not stored("2026-10-01", "2026-10-04", direction="export").missing.any()

    upload_flat(api, "2026-10-02", "2026-10-03", 0.2, direction="export")

    missing = stored("2026-10-01", "2026-10-04", direction="export").missing
    assert missing.reshape(3, 96).sum(axis=1).tolist() == [0, 0, 96]


def test_earlier_values_can_be_read_by_their_versions(api, clock):
    period = days("2026-10-01", "2026-10-04")
    upload(api, "2026-10-02", [0.1, None, 0.1])
    states = [queries.read_usage([EAN], period)]
    for start, amounts in [("2026-10-02", [0.1, 0.2]), ("2026-10-02", [0.3]), ("2026-10-01", [1])]:
        clock.advance(timedelta(seconds=1))
        upload(api, start, amounts)
        upload(api, start, amounts, direction="export")
        states.append(queries.read_usage([EAN], period))

    assert [state.imports.values.sum() for state in states] == [200, 400, 600, 1600]
    for state in states:
        then = queries.read_usage([EAN], period, as_of=state.versions)
        assert (then.imports.values == state.imports.values).all()
        assert then.exports.values[0, 96] == state.exports.values[0, 96]
