import csv
import io
from decimal import Decimal

import pytest

from apps.billing import queries
from apps.billing.models import Group
from tests.support.billing import add_supplier, bill, invoices, send_days, send_prices
from tests.support.contracts import EAN, IBAN, add_household
from tests.support.metering import registers, upload_registers

LAST_DAYS = {"invoicing": "monthly", "from_": "2026-06-29"}


def explain(api, kind, invoice=-1):
    found = invoices(api)[invoice]
    number = [line["kind"] for line in found["lines"]].index(kind) + 1
    answer = api.get(f"/invoices/{found['number']}/lines/{number}/explanation", expect=200)
    return list(csv.DictReader(io.StringIO(answer.getvalue().decode())))


def intervals(rows):
    return [row for row in rows if row["what"] == "interval"]


def total(rows, column="amount"):
    return sum(Decimal(row[column]) for row in rows)


def test_an_invoice_keeps_what_was_true_when_it_was_issued(api):
    add_household(
        api,
        **LAST_DAYS,
        fixedUntil="2027-06-29",
        customer={"language": "en"},
        product={"pricing": "dual"},
    )
    send_days(api, "2026-06-29", "2026-06-30")
    send_days(api, "2026-06-30", "2026-07-01", quality="estimated")
    upload_registers(api, registers("2026-06-29", "1000"), registers("2026-07-01", "1019.2"))
    bill(api, "2026-07-01")

    add_supplier(api, name="Renamed")
    api.patch("/customers/C-1", {"name": "B. Renamed", "language": "nl"}, expect=200)

    invoice = queries.invoices().get()
    stated, volumes = invoice.statement, invoice.statement.volumes
    assert (stated.supplier.name, stated.customer.name) == ("Sample Energy", "A. Example")
    assert (invoice.language, stated.ean, stated.direct_debit.iban) == ("en", EAN, IBAN)
    assert stated.address == stated.customer.address == ["Kerkstraat 12", "1011 AB Amsterdam"]
    assert str(stated.fixed_until) == "2027-06-29"
    assert (str(volumes.imported), str(volumes.imported_estimated)) == ("19.200", "9.600")
    assert [str(each[0].total) for each in (stated.opening, stated.closing)] == [
        "1000.000",
        "1019.200",
    ]
    assert (stated.chart_by, [point.imported for point in stated.chart]) == ("day", [9600, 9600])
    assert (invoice.costs[Group.GRID], sum(invoice.costs.values())) == (2, invoice.net)


def test_a_line_is_explained_by_the_readings_and_prices_of_its_time(api):
    add_household(api, **LAST_DAYS, product={"pricing": "dynamic"})
    send_days(api, "2026-06-29", "2026-07-01")
    send_prices(api, "2026-06-29", "2026-07-01", 100)
    bill(api, "2026-07-01")
    send_days(api, "2026-06-29", "2026-06-30", "0.3")
    send_prices(api, "2026-06-29", "2026-06-30", 200)
    bill(api, "2026-07-01")

    first, correction = explain(api, "supply_market", 0), explain(api, "supply_market")

    assert {(row["import"], row["price"]) for row in intervals(first)} == {("0.100", "0.1")}
    assert intervals(first)[0]["start"] == "2026-06-29T00:00:00+02:00"
    assert total(intervals(first)) == Decimal(first[-1]["amount"]) == Decimal("1.92")
    assert [Decimal(row["amount"]) for row in correction[-3:]] == [
        Decimal(each) for each in ("6.72", "-1.92", "4.80")
    ]


def test_an_off_peak_line_is_explained_by_its_own_hours_less_what_was_netted(api):
    add_household(api, **LAST_DAYS, product={"pricing": "dual"})
    send_days(api, "2026-06-29", "2026-07-01")
    send_days(api, "2026-06-29", "2026-07-01", "0.025", direction="export")
    bill(api, "2026-07-01")

    rows = explain(api, "supply_off_peak")

    assert {int(row["start"][11:13]) for row in intervals(rows)} == {23, *range(7)}
    assert [row["quantity"] for row in rows[-3:]] == ["6.400", "-1.600", "4.800"]
    assert rows[-2]["what"].startswith("Netting")


def test_the_feed_in_minimum_shows_in_the_explanation(api):
    api.put(
        "/tax-rates",
        [api.get("/tax-rates").json()[-1] | {"from": "2026-01-01", "provisional": False}],
    )
    add_household(api, **LAST_DAYS, product={"pricing": "dynamic"})
    for direction in ("import", "export"):
        send_days(api, "2026-06-29", "2026-07-01", "1", direction=direction)
    send_prices(api, "2026-06-29", "2026-07-01", 0)
    bill(api, "2026-07-01")

    rows = explain(api, "feed_in")

    assert total(intervals(rows)) == Decimal(rows[-1]["amount"]) == Decimal("-1.92")


@pytest.mark.parametrize("invoice", [0, -2, -1], ids=["instalment", "final", "credit note"])
def test_every_line_of_every_kind_of_invoice_can_be_explained(api, invoice):
    add_household(api, from_="2026-06-29", to="2026-07-01", instalment="30.00")
    send_days(api, "2026-06-29", "2026-07-01")
    bill(api, "2026-07-01")
    api.post(f"/invoices/{invoices(api)[-1]['number']}/credit-note", {"reason": "Test"}, expect=201)

    for line in invoices(api)[invoice]["lines"]:
        rows = explain(api, line["kind"], invoice)
        parts = [row for row in rows if row["start"]]
        assert rows[-1]["amount"] == line["amount"]
        assert invoice == 0 or abs(abs(total(parts)) - abs(Decimal(line["amount"]))) < 0.01
    api.get("/invoices/INV-0000001/lines/99/explanation", expect=404)
