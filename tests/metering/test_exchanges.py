"""The old meter advances 36 on 1 and 2 October, and the new one 52 on the two days after."""

import pytest

from apps.metering.models import Finding
from apps.metering.queries import latest_registers
from tests.support.contracts import EAN, add_household
from tests.support.forms import OpenForm
from tests.support.metering import findings, instant, registers, stored, upload_registers
from tests.support.staff import staff_client

AT = instant("2026-10-03")
OLD, NEW = {"meter": "A", "import": 17036}, {"meter": "B", "import": 0}
BUTTON = f"/admin/contracts/connection/{EAN}/do"


@pytest.fixture(autouse=True)
def household(api):
    add_household(api)


def unnamed(api, **by_day):
    for day, total in by_day.items():
        upload_registers(api, registers(f"2026-10-0{day[-1]}", total, meter=None))


def exchange(api, expect=200, **fields):
    body = {"ean": EAN, "at": AT, "old": OLD, "new": NEW} | fields
    return api.post("/meter-exchanges", body, expect=expect).json()


def assert_right(api):
    halves = stored("2026-10-01", "2026-10-03"), stored("2026-10-03", "2026-10-05")
    assert [each.values.sum() for each in halves] == [36_000, 52_000]
    assert not any((each.missing | each.held | each.estimated).any() for each in halves)
    assert findings(api) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"day1": 17000}, {"day5": 52}),
        ({"day1": 17000, "day5": 52}, {}),
        ({}, {"day5": 52, "day1": 17000}),
        ({"day1": 17000, "day3": 17036, "day5": 52}, {"day3": 17036}),
        ({"day1": 17000, "day3": 0, "day5": 52}, {"day3": 0}),
    ],
)
@pytest.mark.parametrize("old", [OLD, {"import": 17036}])
def test_an_exchange_is_right_among_readings_without_serial_numbers(api, before, after, old):
    unnamed(api, **before)
    exchange(api, old=old)
    unnamed(api, **after)

    assert_right(api)


def test_the_new_meter_may_start_above_the_old_one(api):
    unnamed(api, day1=17000)
    exchange(api, new=NEW | {"import": 20000})
    assert latest_registers(EAN)[0].meter == "B"
    unnamed(api, day5=20052)

    assert_right(api)


def test_the_new_meters_multiplier_keeps_applying_to_readings_without_a_serial_number(api):
    exchange(api, new=NEW | {"multiplier": 10})
    for hour in range(1, 6):
        upload_registers(api, registers(f"2026-10-03T0{hour}:00+02:00", hour, meter=None))

    assert stored("2026-10-03").values.sum() == 50_000


def test_an_exchange_undoes_the_estimate_of_an_accepted_fall(api):
    unnamed(api, day1=17000, day5=52)
    accept = f"/admin/metering/finding/{Finding.objects.get().pk}/do/accept/"
    OpenForm(staff_client(), accept).send(reason="A new meter")

    exchange(api)

    assert_right(api)


@pytest.mark.parametrize(
    "slip",
    [
        {"at": instant("2026-10-02")},
        {"at": instant("2026-10-04")},
        {"old": OLD | {"import": 17063}},
        {"new": NEW | {"meter": "8"}},
        {"new": NEW | {"multiplier": 10}},
    ],
)
def test_sending_it_again_corrects_an_exchange_and_then_changes_nothing(api, slip):
    unnamed(api, day1=17000, day5=52)
    exchange(api, **slip)

    exchange(api)
    versions = stored("2026-10-01").versions

    assert (exchange(api)["duplicates"], stored("2026-10-01").versions) == (2, versions)
    assert_right(api)


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ({"old": NEW, "new": OLD}, "has readings from before"),
        ({"old": OLD | {"import": 16000}}, "lower than the last reading"),
        ({"old": OLD | {"import": 170360}}, "more than this connection can carry"),
        ({"old": OLD | {"meter": "4"}}, "The meter until then is A"),
        ({"new": NEW | {"meter": "A"}}, "a serial number of its own"),
        ({"old": OLD | {"export": 5}}, "lacks registers"),
        ({"old": {"m3": 1}, "new": {"meter": "B", "m3": 0}}, "measures electricity"),
        ({"new": NEW | {"import": "1_0"}}, "not a number"),
        ({"new": None}, "new"),
        ({"at": "2099-01-01T00:00:00Z"}, "in the future"),
    ],
)
def test_a_wrong_exchange_is_refused_whole(api, slip, cause):
    upload_registers(api, registers("2026-10-01", 17000, meter="A"))

    assert cause in exchange(api, expect=422, **slip)["detail"]
    assert len(api.get(f"/connections/{EAN}/register-readings").json()["items"]) == 1


def test_staff_enter_a_new_connections_opening_reading_and_exchange_its_meter(api):
    clerk = staff_client("Metering")
    opening = OpenForm(clerk, f"{BUTTON}/enter_registers/")
    assert opening.send(read_at="2026-10-01", import_total="17000").status_code == 302

    typed = {"at": "2026-10-03", "new_meter": "B", "new_import_total": "0"}
    form = OpenForm(clerk, f"{BUTTON}/exchange_meter/").comes_back(
        old_import_total="17360", **typed
    )
    assert "360 kWh used" in form.text
    assert "That costs about €" in form.text
    assert form.send(old_import_total="17036").status_code == 302
    unnamed(api, day5=52)

    assert_right(api)


def test_staff_are_asked_again_when_they_leave_a_register_out(api):
    upload_registers(api, registers("2026-10-01", importNormal=80, importOffPeak=50))

    form = OpenForm(staff_client("Metering"), f"{BUTTON}/enter_registers/")

    assert "A register is missing" in form.comes_back(read_at="2026-10-03", import_normal=90).text


def test_the_form_for_a_gas_meter_has_its_one_register(api):
    gas = add_household(api, 2, connection={"commodity": "gas"}).ean
    form = OpenForm(staff_client("Metering"), f"{BUTTON.replace(EAN, gas)}/exchange_meter/")

    assert "old_import_normal" not in form.values
    form.send(at="2026-10-03", old_m3=800, new_meter="G", new_m3=1)
    assert [(each.meter, each.total) for each in latest_registers(gas)] == [("G", 1)]
