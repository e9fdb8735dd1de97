"""Three occupants of one address. The one in the middle uses 0.1 a quarter, the others 2.5."""

import csv

import pytest

from tests.support.billing import add_supplier, bill, invoices, send_prices
from tests.support.bus import drain
from tests.support.contracts import EAN, add_contract, add_customer, add_household
from tests.support.metering import registers, upload, upload_flat, upload_registers
from tests.support.portal import downloaded, logged_in, text_of


@pytest.fixture
def middle(api):
    add_household(api, from_="2026-09-15", to="2026-09-17")
    for name, days in [
        ("0", {"from_": "2025-01-01", "to": "2026-09-15"}),
        ("2", {"from_": "2026-09-17"}),
    ]:
        add_customer(api, id=f"C-{name}", email=f"c{name}@example.com")
        add_contract(api, id=f"CT-{name}", customer=f"C-{name}", **days)
    upload_flat(api, "2025-09-14", "2025-09-20", 2.5)
    upload_flat(api, "2026-09-14", "2026-09-15", 2.5)
    upload_flat(api, "2026-09-15", "2026-09-17", 0.1)
    upload_flat(api, "2026-09-17", "2026-09-19", 2.5)
    upload_flat(api, "2026-09-19", "2026-09-20", 2.5, quality="estimated")
    drain()
    return logged_in()


@pytest.mark.parametrize("view", ["week", "month", "year", "years"])
def test_totals_and_downloads_hold_only_the_customers_own_days(middle, view):
    asked = {"view": view, "on": "2026-09-15"}

    said = text_of(middle.get(f"/usage/{EAN}/", asked))

    assert "Used 19.200 kWh" in said
    assert not [word for word in ("240.000", "year earlier", "estimate", "missing") if word in said]
    for per in ("", "quarter"):
        amounts = {row[1] for row in downloaded(middle, asked | {"per": per})[1:]}
        assert amounts in ({"0.100"}, {"9.600"}, {"19.200"})


@pytest.mark.parametrize("day", ["2026-09-14", "2026-09-17", "2025-09-16"])
def test_asking_for_a_neighbouring_occupants_day_gives_ones_own(middle, day):
    assert "Used 9.600 kWh" in text_of(middle.get(f"/usage/{EAN}/", {"view": "day", "on": day}))


def test_home_and_what_if_hold_only_their_own_days(middle):
    assert "September 2026 19.200 kWh" in text_of(middle.get("/"))
    assert "2026 19.200 kWh" in text_of(middle.get("/")).split("September 2026 19.200 kWh")[1]
    assert "Used 19 kWh" in text_of(middle.get("/what-if/"))


def test_a_former_occupant_cannot_tell_when_the_next_one_uses_energy(api, middle):
    before = middle.get("/stamp/").text, text_of(middle.get("/"))

    upload(api, "2026-10-06", 9)
    waiting = middle.get("/stamp/").text, text_of(middle.get("/"))
    drain()

    assert before == waiting == (middle.get("/stamp/").text, text_of(middle.get("/")))
    assert middle.get(f"/account/reading/{EAN}/").status_code == 404


def test_the_previous_occupants_meter_reading_is_not_shown(api, middle):
    upload_registers(api, registers("2026-09-15T12:00:00+02:00", 777))

    assert "777" not in text_of(logged_in("C-2").get(f"/account/reading/{EAN}/"))


def test_the_lines_of_a_month_that_was_billed_too_far_explain_only_the_leavers_days(api):
    add_supplier(api)
    add_household(api, from_="2026-09-01", invoicing="monthly", product={"pricing": "dynamic"})
    send_prices(api, "2026-09-01", "2026-10-01", 100)
    upload_flat(api, "2026-09-01", "2026-09-10", 0.1)
    upload_flat(api, "2026-09-10", "2026-10-01", 2.5)
    bill(api, "2026-10-01")
    api.post("/contracts/CT-1/end", {"on": "2026-09-10", "reason": "Left"}, expect=200)
    drain()
    client, path = logged_in(), f"/invoices/{invoices(api)[0]['number']}/lines/1/"

    for answer in (client.get(path), api.get(f"{path}explanation", expect=200)):
        _, *intervals, own, others, line = csv.reader(answer.getvalue().decode().splitlines())

        assert (len(intervals), {row[2] for row in intervals}) == (9 * 96, {"0.100"})
        assert "Days outside the contract" in others[0]
        assert [float(row[-1]) for row in (own, others, line)] == [8.64, 504, 512.64]
