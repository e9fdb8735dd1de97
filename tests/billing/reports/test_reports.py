import csv
import io
from decimal import Decimal

import openpyxl
import pytest
from django.db import connection

from apps.billing.ledger.models import Clearing
from apps.billing.reports.catalogue import TABLES
from tests.support.bank import entry
from tests.support.billing import amounts, bill, invoices, send_total
from tests.support.contracts import add_customer, add_household
from tests.support.ledger import book
from tests.support.reports import OCTOBER, SEPTEMBER, cells, report
from tests.support.staff import staff_client


@pytest.fixture
def invoice(api, bank):
    """For 100 kWh in September, issued on 6 October."""
    add_household(api, from_="2026-09-01", invoicing="monthly")
    send_total(api, "2026-09-01", "2026-10-01", 100)
    bill(api, "2026-10-01")
    return invoices(api)[0]


def test_revenue_vat_and_energy_tax_are_those_of_the_periods_invoices(api, invoice):
    assert cells(report(api, "revenue"), "detail", "quantity", "amount") == [
        ("electricity, standing charge", None, "6.00"),
        ("electricity, supply", "100.000", "25.00"),
    ]
    assert report(api, "vat")["items"] == [
        {"rate": "0.21", "base": invoice["net"], "vat": invoice["vat"]}
    ]
    assert cells(report(api, "energy-tax"), "quantity", "amount") == [
        ("100.000", amounts(invoice)["energy_tax"]),
        (None, amounts(invoice)["tax_reduction"]),
    ]
    assert report(api, "revenue", SEPTEMBER)["items"] == []


def test_what_was_billed_after_a_month_was_unbilled_at_its_end(api, invoice):
    assert cells(report(api, "unbilled", SEPTEMBER), "contract", "days", "unbilled") == [
        ("CT-1", 30, invoice["net"])
    ]


def test_the_trial_balance_adds_up_to_zero_under_the_suppliers_own_codes(api, bank, payer):
    book("N-1001", "121.00", on="2026-09-30")
    book("N-1002", "242.00")
    bank.report(entry("121.00", text="N-1001"))
    api.put("/ledger/accounts/receivables", {"code": "13000", "name": "Debiteuren"}, expect=200)
    trial = report(api, "trial-balance")
    assert ("13000", "Debiteuren", "121.00", "242.00", "121.00", "242.00") in [
        tuple(row.values()) for row in trial["items"]
    ]
    assert trial["totals"]["opening"] == trial["totals"]["closing"] == "0.00"
    assert trial["totals"]["debit"] == trial["totals"]["credit"]


def test_grid_fees_are_owed_per_operator_for_the_days_under_contract(api):
    fees = [{"from": "2026-01-01", "perDay": "1.00"}, {"from": "2026-10-21", "perDay": "1.105"}]
    add_household(api, 1, connection={"gridOperator": "North", "gridFees": fees})
    add_household(api, 2, connection={"gridOperator": "North", "gridFees": fees}, to="2026-10-06")
    add_household(api, 3, connection={"gridOperator": "South", "gridFees": ...}, from_="2026-10-30")
    add_household(api, 4, connection={"gridOperator": "West", "gridFees": []})
    assert cells(report(api, "grid-fees"), "operator", "days", "amount") == [
        ("North", 25, "25.00"),
        ("North", 11, "12.16"),
        ("South", 2, None),
    ]


def test_aged_debt_shows_what_was_open_at_the_end_of_the_period(api, bank, payer):
    for number, (day, amount) in enumerate(
        [("09-16", 1), ("09-15", 2), ("08-17", 4), ("08-16", 8), ("07-01", 16), ("06-01", 32)]
    ):
        book(f"N-100{number}", amount, on=f"2026-{day}")
    book("N-2001", "-64.00", on="2026-09-30")
    book("N-2002", "128.00")
    bank.report(entry("32.00", text="N-1005", on="2026-10-02"))
    [row] = report(api, "aged-debt", SEPTEMBER)["items"]
    assert list(map(Decimal, list(row.values())[2:])) == [1, 2 + 4, 8, 16, 32, -64, -1]
    assert report(api, "aged-debt")["totals"]["total"] == "95.00"


@pytest.mark.parametrize("cleared_on_import", [False, True])
def test_a_payment_clears_on_its_own_date(api, bank, payer, cleared_on_import):
    book("N-1001", "30.00", on="2026-09-01")
    bank.report(entry("30.00", text="N-1001", on="2026-09-30"))
    assert str(Clearing.objects.get().cleared_on) == "2026-09-30"
    if cleared_on_import:
        connection.cursor().execute(
            "BEGIN; SET LOCAL session_replication_role = replica;"
            "UPDATE ledger_clearing SET cleared_on = '2026-10-06'; COMMIT"
        )
    assert report(api, "aged-debt", SEPTEMBER)["items"] == []


def test_a_return_opens_its_invoice_on_its_own_date(api, bank, payer):
    book("N-1001", "30.00", on="2026-09-01")
    bank.report(entry("30.00", text="N-1001", on="2026-09-20"))
    bank.report(entry("-30.00", text="N-1001", returned="MD06", on="2026-09-30"))
    [row] = report(api, "aged-debt", SEPTEMBER)["items"]
    assert list(map(Decimal, list(row.values())[2:])) == [0, 30, 0, 0, 0, 0, 30]


def test_the_csv_file_keeps_numbers_numbers_and_names_text(api, staff):
    add_customer(api, name="=1+1")
    book("N-1001", "-12.10")
    days = {"report": "aged-debt", "first_day": "2026-10-01", "last_day": "2026-10-31", "csv": "1"}
    from_api = api.get("/reports/aged-debt", OCTOBER | {"format": "csv"}).getvalue()
    [row] = csv.DictReader(from_api.decode().splitlines())
    assert (row["name"], row["total"]) == ("'=1+1", "-12.10")
    assert staff.get("/admin/reports/report/", days).getvalue() == from_api


def test_so_does_the_workbook(api, staff):
    add_customer(api, name="=1+1")
    book("N-1001", "-12.10")
    days = {"report": "aged-debt", "first_day": "2026-10-01", "last_day": "2026-10-31", "xlsx": "1"}
    for answer in (
        api.get("/reports/aged-debt", OCTOBER | {"format": "xlsx"}),
        staff.get("/admin/reports/report/", days),
    ):
        _, name, *_, total = openpyxl.load_workbook(io.BytesIO(answer.getvalue())).active[2]
        assert (name.value, name.data_type, total.value) == ("=1+1", "s", -12.10)


def test_the_admin_shows_every_report_to_those_who_may_see_it(invoice):
    billing = staff_client("Billing")
    for table in TABLES:
        page = billing.get("/admin/reports/report/", {"report": table.name})
        assert f"<caption>{table.title}</caption>" in page.text
    assert "before the first" in billing.get("/admin/reports/report/?last_day=2020-01-01").text
    assert staff_client("Metering").get("/admin/reports/report/").status_code == 403


def test_an_unknown_report_or_an_empty_period_is_refused(api):
    assert "trial-balance" in api.get("/reports/profit", OCTOBER, expect=404).json()["detail"]
    api.get("/reports/vat", {"from": "2026-10-01", "to": "2026-10-01"}, expect=422)
