from datetime import date

import pytest

from kestrel.core.periods import Period
from tests.support.audit import assert_clean_audit
from tests.support.billing import amounts, bill, invoices, send_days
from tests.support.contracts import EAN, add_household
from tests.support.files import as_form_file, lines
from tests.support.pdfs import pdf_of
from tests.support.pdfs import text_of as pdf_text
from tests.support.portal import logged_in, table

SEPTEMBER = Period(date(2026, 9, 1), date(2026, 10, 1))


def send(api, *rows, heading="start,eur_per_m3", expect=200):
    body = "\n".join([heading, *rows])
    path = "/market-prices?commodity=gas"
    return api.post(path, body, content_type="text/csv", expect=expect).json()


def stored(api, **asked):
    asked = {"from": "2026-09-01", "to": "2026-09-03"} | asked
    return api.get("/market-prices", asked, expect=200).json()["items"]


@pytest.fixture
def home(api):
    """0.96 m³ a day, and the markup is 0.02."""
    add_household(
        api,
        customer={"language": "en"},
        connection={"commodity": "gas"},
        product={"pricing": "dynamic"},
        from_="2026-09-01",
        invoicing="monthly",
    )
    send_days(api, SEPTEMBER.start, SEPTEMBER.end, "0.01", unit="m3")


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("start,eur_per_m3", "2026-09-01,0.488470"),
        ("start,eur_per_mwh", "2026-09-01T06:00:00+02:00,50"),
        ("Start;EUR/m³", "2026-09-01 06:00;0,48847"),
        ("start,eur_per_m3", "2026-09-01T04:00:00Z,0.48847"),
    ],
)
def test_a_gas_day_is_a_date_or_six_in_the_morning_in_either_unit(api, heading, row):
    assert send(api, row, heading=heading)["accepted"] == 1
    assert send(api, row, heading=heading)["duplicates"] == 1

    assert stored(api, commodity="gas") == [
        {"start": "2026-09-01T06:00:00+02:00", "eurPerMwh": "50.000", "eurPerM3": "0.48847"}
    ]
    assert stored(api) == []


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2026-09-02 07:00,0.3", "starts at 06:00"),
        ("2026-09-02,35", "another unit"),
        ("2026-09-01,0.4", "another price"),
    ],
)
def test_a_bad_row_keeps_the_whole_file_out(api, row, cause):
    assert cause in send(api, "2026-09-01,0.3", row, expect=422)["detail"]
    assert stored(api, commodity="gas") == []


def test_the_first_night_needs_the_gas_day_before_and_a_new_price_is_corrected(api, home):
    send(api, *(f"{day},0.50" for day in SEPTEMBER))
    [held] = bill(api, "2026-10-01")["held"]
    assert "gas day 2026-08-31" in held["reason"]

    send(api, "2026-08-31,1.50")
    bill(api, "2026-10-01")
    assert send(api, "2026-09-30,2.50")["corrected"] == 1
    bill(api, "2026-10-01")

    first, correction = invoices(api)
    assert (amounts(first)["supply_market"], amounts(first)["markup"]) == ("14.64", "0.58")
    assert amounts(correction) == {"supply_market": "1.44"}
    assert "each gas day, from 06:00 to 06:00" in pdf_text(pdf_of(api, first))
    figures = api.get(f"/invoices/{first['number']}/lines/1/explanation").getvalue().decode()
    assert "Sum of the above,,,,,28.800,,14.64" in figures
    assert_clean_audit()


def test_staff_upload_prices_and_the_customer_sees_them_change_at_six(api, staff, home):
    file = as_form_file(lines("start,eur_per_m3", "2026-10-05,0.3", "2026-10-06,0.4"), "gas.csv")
    staff.post("/admin/market/gasday/do/upload/", {"file": file, "_confirmed": "1"})
    assert "gas.csv" in staff.get("/admin/market/gasday/").text

    rows = table(logged_in().get(f"/prices/{EAN}/"))

    assert [row[0] for row in rows[:2]] == [
        "00:00\N{EN DASH}06:00 Market price €0.3000",
        "06:00\N{EN DASH}00:00 Market price €0.4000",
    ]
    assert rows[-1][1] == "No price"


def test_gas_prices_that_are_sent_as_those_of_electricity_get_a_warning(api):
    def warnings(*rows):
        table = "\n".join(["start,eur_per_mwh", *rows])
        return api.post("/market-prices", table, content_type="text/csv").json()["warnings"]

    assert warnings(*(f"2026-09-01T{hour:02}:00:00+02:00,{hour}" for hour in range(24))) == []
    assert warnings("2026-09-01,31", "2026-09-02,32") == [
        "One price replaces all those of 2026-09-01. Is it that of gas?"
    ]
