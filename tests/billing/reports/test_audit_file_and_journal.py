from collections import Counter
from decimal import Decimal
from threading import Event

import pytest
import pyxaf
from django.db import connection, transaction
from django.utils import timezone
from lxml import etree
from rich.progress import Progress

from apps.billing.models import Invoice
from apps.billing.reports.books import REVENUE
from apps.contracts.models import Customer
from kestrel.demo import history
from tests.support.bank import entry
from tests.support.billing import bill, credit, invoices, send_total
from tests.support.contracts import add_customer, add_household
from tests.support.database import in_thread
from tests.support.ledger import balance, book, faults
from tests.support.reports import OCTOBER, SEPTEMBER, cells, report
from tests.support.staff import staff_client

SOLAR = {"prices": [{"from": "2023-01-01", "rate": "0.25137", "perDay": "0.21", "feedIn": "0.05"}]}
SINCE_DECEMBER = {"from": "2025-12-15", "to": "2026-10-21"}


def checked(content):
    """By the schema, and by the rules that the tax office numbers. Without its namespace."""
    findings = pyxaf.validate(content, xsd=True).findings
    assert [str(each) for each in findings if each.severity != pyxaf.Severity.INFO] == []
    return etree.fromstring(content.replace(b" xmlns=", b" was=", 1))


def audit_file(api, period=OCTOBER):
    return checked(api.get("/reports/auditfile", period, expect=200).getvalue())


def signed(element, amount="amnt", side="amntTp"):
    return Decimal(element.findtext(amount)) * {"D": 1, "C": -1}[element.findtext(side)]


def summed(pairs):
    sums = Counter()
    for key, amount in pairs:
        sums[key] += Decimal(amount)
    return {key: amount for key, amount in sums.items() if amount}


@pytest.fixture
def busy_books(api, bank):
    """A credit note, a return, a write-off, goodwill, a reversed statement and a late payment."""
    add_household(api, from_="2026-08-01", invoicing="monthly", product=SOLAR)
    add_customer(api, id="C-2")
    send_total(api, "2026-08-01", "2026-10-01", 211)
    send_total(api, "2026-08-01", "2026-10-01", 377, direction="export")
    book("N-1001", "121.00", customer="C-2", on="2026-08-03")
    book("N-1002", "33.33", customer="C-2", on="2026-09-03")
    api.post("/ledger/closed-months", {"month": "2026-08"}, expect=201)
    bank.report(entry("121.00", text="N-1001", on="2026-08-30"), entry("7.00", on="2026-09-30"))
    bill(api, "2026-10-01")
    credit(api, invoices(api)[-1])
    bill(api, "2026-10-01")
    bank.report(entry("-121.00", text="N-1001", returned="MD06", on="2026-10-02"))
    why = {"reason": "Gone", "amount": "130.00"}
    api.post("/customers/C-2/write-offs", why, expect=201)
    api.post("/customers/C-1/goodwill", why | {"amount": "10.00"}, expect=201)
    bank.report(entry("5.00", text="N-1002", on="2026-10-05"))
    last = max(each["id"] for each in api.get("/bank-statements").json()["items"])
    api.post(f"/bank-statements/{last}/reverse", {"reason": "Not ours"}, expect=200)
    for role in ("goodwill", "write_offs"):
        api.put(f"/ledger/accounts/{role}", {"code": "4&5", "name": "Verlies"}, expect=200)
    assert faults() == []


def assert_they_agree(api, period):
    file, journal = audit_file(api, period), report(api, "journal", period)
    trial = report(api, "trial-balance", period)
    lines = [(x.findtext("accID"), signed(x)) for x in file.iter("trLine")]

    opening = summed((x.findtext("accID"), signed(x)) for x in file.iter("obLine"))
    assert opening == summed(cells(trial, "code", "opening"))
    assert summed((k, x) for k, x in lines if x > 0) == summed(cells(trial, "code", "debit"))
    assert summed((k, -x) for k, x in lines if x < 0) == summed(cells(trial, "code", "credit"))
    rows = cells(journal, "code", "debit", "credit")
    assert len(rows) == len(summed(lines)) > 2
    assert {code: Decimal(d) - Decimal(c) for code, d, c in rows} == summed(lines)
    assert all("0.00" in row for row in rows)
    assert journal["totals"]["debit"] == journal["totals"]["credit"]

    vat = summed(
        (Decimal(x.findtext("vatPerc")) / 100, -signed(x, "vatAmnt", "vatAmntTp"))
        for x in file.iter("vat")
    )
    stated = cells(report(api, "vat", period), "rate", "vat")
    assert vat == summed((Decimal(rate), amount) for rate, amount in stated)


def test_the_audit_file_and_the_journal_agree_with_the_trial_balance(api, busy_books):
    for period in (OCTOBER, SEPTEMBER, SINCE_DECEMBER):
        assert_they_agree(api, period)

    file = audit_file(api)
    assert [each.text for each in file.iterfind(".//vatCode/vatID")] == ["0", "21"]
    moved = summed((x.findtext("custSupID"), signed(x)) for x in file.iter("trLine"))
    customers = list(file.iter("customerSupplier"))
    assert len(customers) == 2
    for each in customers:
        id, closing = each.findtext("custSupID"), signed(each, "clBalDesc", "clBalTp")
        assert closing == Decimal(balance(api, id))
        assert closing == signed(each, "opBalDesc", "opBalTp") + moved[id]
    late = audit_file(api, SEPTEMBER).find(".//journal[jrnTp='B']//trLine[custSupID]/..")
    assert (late.findtext("trDt"), late.findtext("trLine/effDate")) == ("2026-09-01", "2026-08-30")


def test_a_journal_warns_until_its_days_are_closed(api, payer):
    book("N-1001", "121.00", on="2026-09-03")
    assert "Not all of these days are closed" in report(api, "journal", SEPTEMBER)["notes"][0]
    api.post("/ledger/closed-months", {"month": "2026-09"}, expect=201)
    assert report(api, "journal", SEPTEMBER)["notes"] == []
    assert api.get("/reports/journal", SEPTEMBER | {"format": "csv"}).getvalue().splitlines() == [
        b"date,reference,code,account,debit,credit",
        b"2026-09-30,K260901-260930,1300,Receivables,121.00,0.00",
        b"2026-09-30,K260901-260930,1500,VAT payable,0.00,21.00",
        b"2026-09-30,K260901-260930,8000,Supply,0.00,100.00",
    ]


def test_what_people_typed_stays_text_and_fits_the_format(api, bank):
    name = "</custSupName> & ]]> <b>\x0b🦅" + "é" * 100
    for end in "12":
        add_customer(api, id="C" * 63 + end, kind="business", chamberOfCommerce=f"1234567{end}")
        book(f"<N&{end}>", "1.00", customer="C" * 63 + end, description="a\x01&amp;")
    Customer.objects.update(name=name, street="<" * 200, number="1" * 20, postcode="&" * 20)

    file = audit_file(api)

    assert file.findtext(".//custSupName") == name.replace("\x0b", " ")[:50]
    assert file.findtext(".//transaction/desc") == "Invoice <N&1>: a &amp;"
    assert [each.text for each in file.iter("commerceNr")] == ["12345671", "12345672"]
    assert len({each.text for each in file.iter("custSupID")}) == 2


def test_the_file_is_the_ledger_as_it_was_asked_for_whatever_is_booked_meanwhile(
    api, bank, payer, monkeypatch
):
    monkeypatch.setattr("apps.billing.reports.snapshot.AT_ONCE", 2)
    has_booked, may_commit = Event(), Event()

    def book_slowly():
        with transaction.atomic():
            book("N-SLOW", "1000.00")
            has_booked.set()
            may_commit.wait(30)

    book("N-1", "1.00")
    slow = in_thread(book_slowly)
    assert has_booked.wait(30)
    for number in (2, 4, 8):
        add_customer(api, id=f"C-{number}")
        book(f"N-{number}", number, customer=f"C-{number}")
    pieces = iter(api.get("/reports/auditfile", OCTOBER, expect=200))
    may_commit.set()
    slow.result(30)
    book("N-LATE", "2000.00")
    api.put("/ledger/accounts/supply", {"code": "9", "name": "Later"}, expect=200)

    content = b"".join(piece for piece in pieces if not connection.in_atomic_block)

    file = checked(content)
    assert [each.text for each in file.iter("invRef")] == ["N-1", "N-2", "N-4", "N-8"]
    assert [each.text for each in file.iter("clBalDesc")] == ["1.00", "2.00", "4.00", "8.00"]


def test_staff_download_it_once_the_supplier_is_known(api, request):
    url = "/admin/reports/report/auditfile/?first_day=2026-10-01&last_day=2026-10-31"
    assert "Fill in its details" in staff_client("Billing").get(url).text
    assert api.get("/reports/auditfile", OCTOBER, expect=409).json()["code"] == "supplier_unknown"
    request.getfixturevalue("bank")

    empty = staff_client("Billing").get(url).getvalue()

    assert checked(empty).findtext(".//transactions/linesCount") == "0"
    assert empty == api.get("/reports/auditfile", OCTOBER).getvalue()
    assert staff_client("Metering").get(url).status_code == 403
    too_long = api.get("/reports/auditfile", OCTOBER | {"from": "2016-10-31"}, expect=422)
    assert "10 years" in too_long.json()["detail"]


@pytest.mark.system
def test_the_demos_books_agree_and_its_margin_is_on_what_its_first_year_was_invoiced(api):
    history.catch_up(progress=Progress(disable=True), now=timezone.now())

    assert_they_agree(api, SINCE_DECEMBER)
    margin = report(api, "margin", {"from": "2025-09-01", "to": "2026-09-01"})
    assert summed(cells(margin, "product", "revenue")) == summed(
        (invoice.contract.product_id, line.amount)
        for invoice in Invoice.objects.filter(year_starts_on="2025-09-01")
        for line in invoice.lines
        if line.is_rated and line.role in REVENUE
    )
    assert all(row["marketValue"] for row in margin["items"])
