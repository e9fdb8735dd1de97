"""Result documents, uploaded as any meter file is."""

import io
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command

from apps.metering.models import Meter, RegisterReading
from tests.support.api import Api
from tests.support.contracts import EAN, add_household, ean_of
from tests.support.files import INPUTS, as_form_file, post_file
from tests.support.metering import findings, registers, stored, upload, upload_registers
from tests.support.p4 import fault, meter, point, register, rejection, result, steady_meter
from tests.support.staff import staff_client

SAMPLE = INPUTS / "p4-result.xml"
DAY, START, HOUR = "2026-10-01", "2026-10-01T00:00:00+02:00", timedelta(hours=1)


def send(api, *points, expect=200):
    return post_file(api, "/imports", result(*points), expect=expect)


def quarters(*values, unit="WH"):
    return point(DAY, "INT", meter(register("1.8.0", unit, START, values)))


def test_the_sample_gives_its_usage_and_a_finding_for_its_rejection(api, clock):
    clock.set("2026-11-04T12:00:00+01:00")
    add_household(api, 1), add_household(api, 2, connection={"commodity": "gas"})

    [rejected] = post_file(api, "/imports", SAMPLE.read_bytes(), expect=207)["rejected"]
    again = post_file(api, "/imports", SAMPLE.read_bytes(), expect=207)

    assert stored("2026-11-03").values[:4].tolist() == [400, 600, 500, 0]
    assert stored("2026-11-03", direction="export").values.sum() == 250
    assert (rejected["index"], rejected["code"]) == (2, "p4_rejected")
    assert (again["accepted"], again["corrected"]) == (0, 0)
    [finding] = api.get("/findings").json()["items"]
    assert (finding["ean"], finding["kind"]) == (ean_of(2), "p4_day_rejected")
    assert "999 A made-up reason" in finding["detail"]


def test_the_command_and_the_admin_take_one_too(db, clock):
    clock.set("2026-11-04T12:00:00+01:00")
    staff = staff_client("Metering")
    form = {"file": as_form_file(SAMPLE.read_bytes(), "p4.xml"), "_confirmed": 1}

    page = staff.post("/admin/meter_files/meterfile/do/upload/", form, follow=True)

    assert "1.500 kWh import; 0.250 kWh export" in page.text
    assert findings(Api()) == []
    with pytest.raises(CommandError, match="Metering point 2: The hub rejected"):
        call_command("import", SAMPLE, stdout=io.StringIO())
    assert stored("2026-11-03").values.sum() == 1500


def test_daily_registers_keep_their_rates_in_either_unit(api):
    codes = {"1.8.1": [1000, 3000], "1.8.2": [5000, 9500], "2.8.1": [0, 0], "2.8.2": [70, 570]}
    both = [register(k, "WH", START, v, timedelta(days=1)) for k, v in codes.items()]

    send(api, point(DAY, "DAY", meter(*both, register("1.8.0", "KWH", START, [6]))))

    last = api.get(f"/connections/{EAN}/register-readings").json()["items"]
    assert {(x["normal"], x["offPeak"]) for x in last} >= {("9.500", "3.000"), ("0.570", "0.000")}
    assert (stored(DAY).values.sum(), stored(DAY, direction="export").values.sum()) == (6500, 500)


@pytest.mark.parametrize(("unit", "values"), [("MTQ", [7, 7.4, 8.2]), ("DM3", [7000, 7400, 8200])])
def test_gas_comes_by_the_hour_also_after_a_rejection_of_an_unknown_ean(api, unit, values):
    send(api, point(DAY, "INT", rejection()), expect=422)

    send(api, point(DAY, "INT", meter(register("1.8.0", unit, START, values, HOUR))))

    assert stored(DAY).values[:9].tolist() == [100] * 4 + [200] * 4 + [0]
    assert findings(api) == ["unregistered"]


def test_the_advance_across_an_absent_reading_is_spread(api):
    answer = send(api, quarters(1000, 1100, None, 1500, 1600))

    assert stored(DAY).values[:5].tolist() == [100, 200, 200, 100, 0]
    assert "absent_readings" in {each["code"] for each in answer["warnings"]}


def test_one_absent_rate_is_no_fall(api):
    add_household(api)
    rates = [
        register("1.8.1", "WH", START, [10, 20, 30]),
        register("1.8.2", "WH", START, [5, None, 5]),
    ]

    send(api, point(DAY, "INT", meter(*rates)))

    assert (stored(DAY).values.sum(), findings(api)) == (20, [])


@pytest.mark.parametrize(
    ("values", "usage", "found"),
    [
        ([13423.7, 0, 13423.9, 13424], 300, []),
        ([99999.9, 0.15, 0.25], 350, []),
        ([500, 500.1, 450, 450.1], 100, ["falling_register"]),
    ],
    ids=["false zero", "rollover", "fall"],
)
def test_a_register_that_drops_follows_the_rules_of_registers(api, values, usage, found):
    add_household(api)

    send(api, quarters(*values, unit="KWH"))

    assert (stored(DAY).values.sum(), findings(api)) == (usage, found)


def test_an_exchanged_meter_counts_on_from_its_own_start(api):
    add_household(api)
    old = meter(register("1.8.0", "WH", START, [17_000_000, 17_000_300, None, None]))
    new = meter(register("1.8.0", "WH", START, [None, None, 12_000, 12_200]), serial="E2")

    send(api, point(DAY, "INT", new, old))

    assert (stored(DAY).values[:3].tolist(), findings(api)) == ([300, 0, 200], [])


def test_a_meters_multiplier_counts(api):
    upload_registers(api, registers(DAY, 1, meter="E1", multiplier=40))

    send(api, quarters(1000, 1010, 1030))

    assert stored(DAY).values[:2].tolist() == [400, 800]
    assert Meter.objects.count() == 1


@pytest.mark.parametrize(("day", "count"), [("2026-03-29", 92), ("2025-10-26", 100)])
def test_a_day_on_which_the_clock_changes_is_whole_and_keeps_two_register_rows(api, day, count):
    values = [5000 + 100 * n for n in range(count + 1)]
    start = f"{day}T00:00:00+0{1 + (count == 100)}:00"

    send(api, point(day, "INT", meter(register("1.8.0", "WH", start, values))))

    assert stored(day).values.tolist() == [100] * count
    assert RegisterReading.objects.count() == 2


@pytest.mark.parametrize("order", [("DAY", "INT"), ("INT", "DAY")])
def test_midnight_keeps_its_rates_whichever_result_comes_first(api, order):
    for reason in order:
        send(api, steady_meter(EAN, DAY, reason))

    assert RegisterReading.objects.filter(status="counted").earliest("read_at").normal == 0


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        (quarters(1, 2, unit="GJ"), "wrong_unit"),
        (quarters(1, "-2"), "bad_value"),
        (quarters(1, "1,5"), "bad_value"),
        (quarters(1, 2).replace("T00:15", "T00:00"), "bad_value"),
        (quarters(1, 2).replace("T00:15", "Tsoon"), "bad_row"),
        (quarters(1, unit="MTQ"), "wrong_unit"),
    ],
    ids=range(6),
)
def test_a_bad_metering_point_blocks_no_other_and_becomes_a_finding(api, bad, code):
    add_household(api), add_household(api, 2)

    answer = send(api, bad, steady_meter(ean_of(2), DAY, "INT"), expect=207)

    assert [(each["index"], each["code"]) for each in answer["rejected"]] == [(1, code)]
    assert stored(DAY, ean=ean_of(2)).values.sum() == 9600
    assert findings(api) == ["p4_int_rejected"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<Document/>", "not a P4 result"),
        (fault(7, "Closed today"), "fault: 7 Closed today"),
        (result(quarters(1, 2))[:-30], "not well-formed"),
        (b'<!DOCTYPE a [<!ENTITY b "1">]>' + result(quarters("&b;", 2)), "DOCTYPE"),
        (result(quarters(1, 2), "<a/>" * 2**20 + " " * 2**17), "over 4 MB"),
    ],
    ids=range(5),
)
def test_a_document_that_cannot_be_used_is_refused_whole(api, content, cause):
    assert cause in post_file(api, "/imports", content, expect=None)["detail"]
    assert stored(DAY).missing.all()


def test_a_token_for_one_ean_opens_no_finding_on_another(api):
    own = Api("upload", eans=[EAN])
    upload(api, DAY, 1, ean=ean_of(2))

    send(own, quarters(1, 2), point(DAY, "DAY", rejection(), ean=ean_of(2)), expect=207)

    assert "p4_day_rejected" not in findings(api)
