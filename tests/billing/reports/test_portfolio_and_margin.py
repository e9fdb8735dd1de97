from datetime import date, timedelta
from decimal import Decimal

import pytest

from apps.billing import operations
from apps.billing.reports.tasks import calculate_reports
from tests.support.billing import add_supplier, bill, credit, invoices, send_days, send_prices
from tests.support.bus import drain
from tests.support.contracts import (
    EAN,
    NEW_EAN,
    add_household,
    add_new_address,
    add_product,
    announce_move,
    ean_of,
)
from tests.support.metering import registers, upload_registers
from tests.support.reports import OCTOBER, SEPTEMBER, cells, report
from tests.support.sharing import add_street

AUGUST_ON = {"from": "2026-08-01", "to": "2026-10-01"}
MONTHLY = {"from_": "2026-09-01", "invoicing": "monthly"}
COUNTS = ("product", "opening", "gained", "lost", "changed", "moved", "active")


@pytest.fixture
def api(api):
    add_supplier(api)
    return api


def margins(api, period=SEPTEMBER):
    return cells(report(api, "margin", period), "product", "revenue", "marketValue", "margin")


def test_each_quarter_hour_costs_its_own_market_price(api):
    add_household(api, 1, **MONTHLY)
    add_household(api, 2, product={"pricing": "dynamic"}, **MONTHLY)
    send_prices(api, "2026-09-01", "2026-09-11", 200)
    send_prices(api, "2026-09-11", "2026-10-01", -10)
    for ean in (ean_of(1), ean_of(2)):
        send_days(api, "2026-09-01", "2026-09-11", "0.1", ean=ean)
        send_days(api, "2026-09-11", "2026-10-01", "0.2", ean=ean)

    # 96 kWh at 0.20 and 384 at -0.01; 0.25 or a markup of 0.02 a kWh, and 0.20 a day.
    assert margins(api) == [
        ("dynamic", "30.96", "15.36", "15.60"),
        ("single", "126.00", "15.36", "110.64"),
    ]
    assert cells(report(api, "margin", SEPTEMBER), "imported", "perUnit", "problem")[1] == (
        "480.000",
        "0.23050",
        "",
    )
    late = {"from": "2026-09-21", "to": "2026-10-01"}
    assert margins(api, late)[1] == ("single", "50.00", "-1.92", "51.92")


def test_revenue_is_what_the_invoices_come_to_through_corrections_and_credit_notes(api):
    prices = [{"from": "2023-01-01", "rate": "0.25", "perDay": "0.20", "feedIn": "0.05"}]
    add_household(api, from_="2026-08-01", invoicing="monthly", product={"prices": prices})
    for extra in [
        {"text": "Member", "kind": "percent", "value": "-5"},
        {"text": "Meter", "kind": "per_day", "value": "1", "role": "grid_fees"},
    ]:
        api.post("/contracts/CT-1/extras", extra | {"from": "2026-08-01"}, expect=201)
    send_prices(api, "2026-08-01", "2026-10-01", 100)
    send_days(api, "2026-08-01", "2026-10-01", "0.1")
    send_days(api, "2026-08-01", "2026-09-01", "0.15", direction="export")
    send_days(api, "2026-09-01", "2026-10-01", "0", direction="export")
    unbilled = margins(api, AUGUST_ON)
    bill(api, "2026-10-01")
    assert margins(api, AUGUST_ON) == unbilled
    assert unbilled[0][1:3] == (report(api, "revenue")["totals"]["amount"], "13.92")

    send_days(api, "2026-08-10", "2026-08-11", "1.1")
    corrected = margins(api, AUGUST_ON)
    drain()
    bill(api, "2026-10-01")
    credit(api, invoices(api)[1])
    assert margins(api, AUGUST_ON) == corrected
    bill(api, "2026-10-01")

    assert corrected[0][1:3] == (report(api, "revenue")["totals"]["amount"], "23.52")
    by_month = report(api, "margin-by-month", AUGUST_ON)
    assert by_month["totals"] == report(api, "margin", AUGUST_ON)["totals"]
    assert cells(by_month, "month", "margin")[1] == ("2026-09", margins(api)[0][3])


def test_a_change_of_product_or_a_move_is_no_loss_and_a_voided_contract_never_was(api):
    add_product(api, pricing="dual")
    add_new_address(api)
    send_prices(api, "2026-09-01", "2026-10-01", 100)
    for number, more in enumerate([{}, {}, {}, {"to": "2026-09-06"}, {"to": "2026-10-01"}], 1):
        add_household(api, number, from_="2026-08-01", **more)
    add_household(api, 6, from_="2026-09-21")
    for ean in [NEW_EAN, *map(ean_of, range(1, 7))]:
        send_days(api, "2026-08-01", "2026-10-01", "0.125", ean=ean)
    announce_move(api, moveOutOn="2026-09-11", moveInOn="2026-09-16")
    drain()
    change = {"product": "dual", "from": "2026-09-21"}
    api.post("/contracts/CT-2/change-product", change, expect=201)
    api.post("/contracts/CT-3/void", {"reason": "A slip"}, expect=200)

    portfolio = report(api, "portfolio", SEPTEMBER)

    assert cells(portfolio, *COUNTS) == [("dual", 0, 0, 0, 1, 0, 1), ("single", 4, 1, 1, -1, 0, 3)]
    days = 25 + 20 + 5 + 30 + 10
    assert cells(portfolio, "imported", "problem") == [("120.000", ""), (f"{days * 12}.000", "")]
    assert margins(api)[1] == ("single", "288.00", "108.00", "180.00")
    assert portfolio["totals"]["active"] == "4"
    by_month = report(api, "portfolio-by-month", AUGUST_ON | {"to": "2026-11-01"})
    assert [row for row in cells(by_month, "month", *COUNTS) if row[1] == "single"] == [
        ("2026-08", "single", 0, 4, 0, 0, 0, 4),
        ("2026-09", "single", 4, 1, 1, -1, 0, 3),
        ("2026-10", "single", 3, 0, 1, 0, 0, 2),
    ]


def test_a_product_with_windows_earns_the_rate_of_each(api):
    night = {"name": "night", "from": "00:00", "to": "06:00"}
    price = {"from": "2026-01-01", "rates": {"night": "0.05", "other": "0.20"}, "perDay": "0.30"}
    product = {"code": "ev", "name": "EV", "commodity": "electricity", "pricing": "windows"}
    api.post("/products", product | {"windows": [night], "prices": [price]}, expect=201)
    add_household(api, product={"code": "ev"}, **MONTHLY)
    send_days(api, "2026-09-01", "2026-10-01", "0.125")
    send_prices(api, "2026-09-01", "2026-10-01", 100)

    assert margins(api) == [("ev", "67.50", "36.00", "31.50")]


def test_gas_is_valued_in_corrected_cubic_metres_at_the_price_of_gas(api):
    factors = [{"from": "2026-01-01", "factor": "1.1"}]
    add_household(api, connection={"commodity": "gas", "correctionFactors": factors}, **MONTHLY)
    send_days(api, "2026-09-01", "2026-10-01", "0.125", unit="m3")
    send_prices(api, "2026-09-01", "2026-10-01", 100)
    assert margins(api) == [("gas", "105.00", None, None)]

    days = [date(2026, 8, 31) + timedelta(days=n) for n in range(31)]
    table = "\n".join(["start,eur_per_m3", *(f"{day},0.20" for day in days)])
    api.post("/market-prices?commodity=gas", table, content_type="text/csv", expect=200)

    assert margins(api) == [("gas", "105.00", "79.20", "25.80")]
    assert cells(report(api, "portfolio", SEPTEMBER), "imported", "unit") == [("396.000", "m³")]


def test_what_a_group_shares_is_neither_bought_nor_earned(api):
    add_street(api)
    send_prices(api, "2026-09-01", "2026-10-01", 100)

    # Of each quarter-hour 0.3 kWh is left to supply at 0.25, and 0.4 to pay 0.05 for.
    assert margins(api) == [("single", "176.40", "-28.80", "205.20")]
    volumes = cells(report(api, "portfolio", SEPTEMBER), "imported", "exported")
    assert volumes == [("2592.000", "2880.000")]


def test_a_figure_says_what_it_lacks(api, staff):
    for number in (1, 2, 3):
        add_household(api, number, from_="2026-08-01", connection={"gridFees": ...})
    upload_registers(api, registers("2026-08-01", 0), registers("2026-10-01", 610))
    send_prices(api, "2026-08-01", "2026-09-30", 100)

    august, september = report(api, "margin-by-month", AUGUST_ON)["items"]

    assert august["problem"] == (
        "There is no interval data, so the use is valued as it was spread (CT-1)."
        " Readings are missing, and count as nothing (CT-2 and 1 more)."
    )
    assert Decimal(august["margin"]) > 0
    assert (september["marketValue"], september["margin"]) == (None, None)
    assert "Market prices are missing for 96 quarter-hours" in september["problem"]
    assert cells(report(api, "portfolio", AUGUST_ON), "imported", "problem") == [
        ("610.000", "Readings are missing, and count as nothing (CT-2 and 1 more).")
    ]
    asked = {"report": "margin", "first_day": "2026-08-01", "last_day": "2026-09-30"}
    page = staff.get("/admin/reports/report/", asked).text
    assert "Margin per month" in page
    assert "leave such rows out" in page


def test_days_that_another_system_settled_and_days_to_come_do_not_count(api):
    add_household(api, from_="2026-08-01", invoicing="monthly")
    send_days(api, "2026-08-01", "2026-10-06", "0.125", ean=EAN)
    send_prices(api, "2026-08-01", "2026-10-06", 100)
    day = date(2026, 9, 1)
    taken = operations.TakenOverYear(contract_id="CT-1", settled_until=day, taken_over_on=day)
    operations.take_over_years([taken])

    assert cells(report(api, "margin", AUGUST_ON), "revenue", "problem") == [
        ("96.00", "Days that another system settled are left out (CT-1).")
    ]
    assert cells(report(api, "margin", OCTOBER), "revenue", "problem") == [("16.00", "")]
    assert margins(api, {"from": "2026-11-01", "to": "2026-12-01"}) == []


def test_a_month_with_an_anniversary_has_both_its_years_and_says_what_netting_lacks(api):
    prices = [{"from": "2023-01-01", "rate": "0.25", "perDay": "0.20", "feedIn": "0.05"}]
    add_household(api, from_="2025-09-11", product={"prices": prices})
    send_days(api, "2026-08-01", "2026-10-01", "0.125")
    send_days(api, "2026-08-01", "2026-09-01", "0", direction="export")
    send_days(api, "2026-09-01", "2026-10-01", "0.25", direction="export")

    [row] = report(api, "margin", SEPTEMBER)["items"]

    # 120 kWh of surplus comes off August's use at 0.25; the new year's 240 is paid 0.05.
    assert row["revenue"] == "-36.00"
    assert "Earlier days of the settlement year have gaps" in row["problem"]
    assert "the first of 2 such months" in report(api, "margin", AUGUST_ON)["items"][0]["problem"]


def test_a_charge_that_staff_waive_is_not_earned(api, staff):
    june = {"from": "2024-06-01", "to": "2024-07-01"}
    add_household(api, from_=june["from"], to=june["to"], invoicing="monthly")
    send_days(api, *june.values(), "0.125")
    bill(api, "2026-10-01")
    send_days(api, *june.values(), "0.25")
    assert bill(api, "2026-10-01")["held"][0]["code"] == "old_extra_charge"
    assert margins(api, june)[0][1] == "186.00"

    staff.post("/admin/billing/hold/CT-1/do/waive/", {"_confirmed": "1", "reason": "Too old"})

    assert margins(api, june)[0][1] == "96.00"


def test_the_worker_does_a_large_book_and_does_it_again_after_an_hour(api, staff, settings, clock):
    for number in (1, 2, 3):
        add_household(api, number, **MONTHLY)
    send_days(api, "2026-09-01", "2026-10-01")
    send_prices(api, "2026-09-01", "2026-10-01", 100)
    at_once = report(api, "margin", SEPTEMBER)["items"]
    settings.KESTREL_REPORT_CONTRACT_MONTHS, settings.KESTREL_BILL_BATCH = 20, 2

    assert api.get("/reports/margin", SEPTEMBER, expect=409).json()["code"] == "still_calculating"
    asked = {"report": "portfolio", "first_day": "2026-09-01", "last_day": "2026-09-30"}
    assert "has done 0 of 3 contracts" in staff.get("/admin/reports/report/", asked).text
    calculate_reports()
    assert report(api, "margin", SEPTEMBER)["items"] == at_once

    send_days(api, "2026-09-01", "2026-10-01", "0.2")
    clock.advance(timedelta(minutes=61))
    old = report(api, "margin", SEPTEMBER)
    assert old["items"] == at_once
    assert "at 12:00 on 6 October 2026. Newer ones" in " ".join(old["notes"])
    calculate_reports()
    assert cells(report(api, "portfolio", SEPTEMBER), "imported") == [("576.000",)]
