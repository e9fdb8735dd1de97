import csv
from decimal import Decimal

import pytest
from django.utils import timezone

from apps.billing.operations import issue_credit_note
from tests.support.billing import add_supplier, bill, invoices
from tests.support.contracts import add_household
from tests.support.metering import upload_flat
from tests.support.portal import document, logged_in, text_of


@pytest.fixture
def settlement(api):
    """A short year: two instalments, and a final invoice that deducts them."""
    add_supplier(api)
    add_household(api, from_="2026-07-01", to="2026-09-01", instalment="30.00")
    upload_flat(api, "2026-07-01", "2026-09-01", 0.1)
    bill(api, "2026-09-01")
    return invoices(api)[-1]


def amounts(page):
    cells = document(page).xpath("//td/text()[contains(., '€')]")
    return [Decimal(cell.replace("€", "").replace("\N{MINUS SIGN}", "-")) for cell in cells]


def test_an_invoices_page_explains_its_lines_and_adds_up_to_its_total(settlement):
    page = logged_in().get(f"/invoices/{settlement['number']}/")

    *parts, costs, paid, total = amounts(page)
    assert (sum(parts), paid) == (costs, -60)
    assert costs + paid == total == Decimal(settlement["total"])
    assert "595.200 kWh \N{MULTIPLICATION SIGN} €0.25000 What you used" in text_of(page)


def test_the_pdf_and_the_intervals_behind_a_line_can_be_downloaded(settlement):
    client = logged_in()
    page = document(client.get(f"/invoices/{settlement['number']}/"))
    pdf, supply, *_ = page.xpath("//a[@download]/@href")

    rows = list(csv.DictReader(client.get(supply).getvalue().decode("utf-8-sig").splitlines()))

    assert client.get(pdf).content.startswith(b"%PDF")
    assert sum(row["what"] == "interval" for row in rows) == 62 * 96
    assert rows[-1]["amount"] == "148.80"
    assert client.get(f"/invoices/{settlement['number']}/lines/99/").status_code == 404


def test_a_credit_note_and_its_invoice_both_show_and_lead_to_each_other(settlement):
    note = issue_credit_note(settlement["number"], reason="A sample reason", now=timezone.now())
    client = logged_in()

    page = client.get(f"/invoices/{note.number}/")

    *parts, _, paid, total = amounts(page)
    assert sum(parts) + paid == total == -Decimal(settlement["total"])
    assert f"/invoices/{settlement['number']}/" in page.text
    assert f"/invoices/{note.number}/" in client.get(f"/invoices/{settlement['number']}/").text
    assert "Credited" in text_of(client.get("/invoices/"))


def test_the_statement_runs_up_to_the_balance(api, settlement):
    balance = Decimal(api.get("/customers/C-1/balance").json()["balance"])

    found = amounts(logged_in().get("/statement/"))

    assert found == [Decimal(settlement["total"]), balance, 30, 60, 30, 30]


def test_older_invoices_are_on_further_pages(api):
    add_supplier(api)
    add_household(api, from_="2024-01-01", instalment="30.00")
    bill(api, "2026-10-01")
    client = logged_in()

    pages = [document(client.get("/invoices/", {"page": number})) for number in (1, 2)]

    shown = [
        link.split("/")[2] for page in pages for link in page.xpath("//a[@class='item']/@href")
    ]
    assert len(shown) == 34
    assert shown == [invoice["number"] for invoice in reversed(invoices(api))]
