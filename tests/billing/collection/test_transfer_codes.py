from decimal import Decimal
from io import BytesIO

import pytest
import zxingcpp
from django.test import Client
from PIL import Image
from pypdf import PdfReader

from apps.billing.collection.queries import PayLink
from apps.billing.collection.sepa.text import listed
from apps.billing.collection.sepa.transfer_code import TransferCode
from apps.billing.documents import content
from apps.billing.documents.drawing import INVOICE
from apps.billing.models import Invoice
from kestrel.mail.attachments import make_attachment
from kestrel.mail.models import Mail
from tests.support.bank import entry
from tests.support.billing import SUPPLIER, bill, invoices
from tests.support.bus import drain
from tests.support.contracts import add_household
from tests.support.ledger import balance
from tests.support.pdfs import pdf_of, text_of
from tests.support.portal import document, logged_in, mailed_link


def scan(png):
    return zxingcpp.read_barcode(Image.open(BytesIO(png)).convert("L"))


def test_the_payload_has_the_guidelines_lines_in_order():
    code = TransferCode(
        name="Coöperatie\nZon & Wind",
        iban="NL91ABNA0417164300",
        bic="",
        amount=Decimal("12.3"),
        text="INV-1",
    )
    assert code.payload.split("\n") == [
        *("BCD", "002", "1", "SCT", "", "Cooperatie Zon + Wind", "NL91ABNA0417164300"),
        *("EUR12.30", "", "", "INV-1"),
    ]


def test_the_longest_payload_keeps_to_331_bytes_and_version_13_at_level_m():
    text = listed(f"INV-{number:07}" for number in range(500))
    code = TransferCode(
        name="é" * 200, iban="M" * 34, bic="B" * 11, amount=Decimal("999999999.99"), text=text
    )
    assert text.endswith("INV-0000009")
    assert len(code.payload.encode()) <= 331
    scanned = scan(code.png)
    assert (scanned.text, scanned.ec_level) == (code.payload, "M")
    assert int(scanned.extra["Version"]) <= 13


def test_the_code_on_a_drawn_invoice_fills_in_its_transfer(api, bank):
    add_household(api, customer={"mandateSignedOn": ...}, from_="2026-10-01", instalment="50.00")
    bill(api, "2026-10-01")
    invoice = Invoice.objects.get()

    [page] = INVOICE.pictures(content.document(invoice), None)

    lines = scan(page).text.split("\n")
    assert lines[5:] == [SUPPLIER["name"], SUPPLIER["iban"], "EUR50.00", "", "", invoice.number]


def test_a_link_to_hundreds_of_invoices_stays_short():
    assert len(PayLink(range(7_000_000, 7_000_600)).path) < 120


@pytest.mark.parametrize("by_debit", [False, True])
def test_who_pays_by_transfer_gets_a_code_and_a_link_and_no_one_else(api, bank, by_debit):
    mandate = {} if by_debit else {"mandateSignedOn": ...}
    add_household(
        api, customer={"language": "en", **mandate}, from_="2026-10-01", instalment="50.00"
    )
    bill(api, "2026-10-01")
    drain()
    pdf = pdf_of(api, invoices(api)[0])
    buttons = document(logged_in().get("/invoices/")).xpath("//a[starts-with(@href, '/pay/')]")
    body = Mail.objects.get(key__startswith="invoice").body
    assert {"Scan to pay" in text_of(pdf), "/pay/" in body, bool(buttons)} == {not by_debit}
    assert len(PdfReader(BytesIO(pdf)).pages) == 1


def test_a_reminder_has_a_code_for_what_is_open_and_its_transfer_is_matched(api, bank, clock):
    add_household(api, customer={"mandateSignedOn": ...}, from_="2026-09-01", instalment="50.00")
    bill(api, "2026-10-01")
    first, second = (each["number"] for each in invoices(api))
    bank.report(entry("20.00", text=first))
    clock.set("2026-11-01T12:00:00+01:00")
    api.post("/customers/C-1/reminders", expect=201)

    owed, text = Decimal(balance(api)), f"{first}, {second}"
    code = TransferCode(
        name=SUPPLIER["name"],
        iban=SUPPLIER["iban"],
        bic=SUPPLIER.get("bic", ""),
        amount=owed,
        text=text,
    )
    assert make_attachment(Mail.objects.latest("created_at").attachment).content == code.png
    assert code.svg in Client().get(mailed_link()).text
    bank.report(entry(owed, text=text, on="2026-11-01"))
    assert balance(api) == "0.00"
