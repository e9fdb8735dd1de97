import io
import json
from decimal import Decimal
from zipfile import ZipFile

import pytest
from django.db import DatabaseError, transaction
from lxml import etree

from apps.billing.documents import mailing, ubl
from apps.billing.models import Invoice, StoredUbl
from apps.contracts.models import Customer
from kestrel.mail.attachments import make_attachments
from kestrel.mail.models import Mail
from tests.support import pdfs
from tests.support.billing import (
    add_supplier,
    bill,
    credit,
    invoices,
    send_days,
    send_prices,
)
from tests.support.bus import drain
from tests.support.contracts import (
    EAN,
    IBAN,
    WINDOWS,
    add_customer,
    add_household,
    add_product,
    address,
    ean_of,
)
from tests.support.forms import OpenForm
from tests.support.portal import logged_in, text_of
from tests.support.sharing import PRICES, add_street
from tests.support.takeover import take_over
from tests.support.ubl import faults_in, text, texts

BUSINESS = {
    "kind": "business",
    "language": "en",
    "vatId": "0044.95.445.b01",
    "chamberOfCommerce": "12345678",
    "buyerReference": "Cost centre 12",
    "purchaseOrder": "PO-7",
}
BUYER, SELLER = "AccountingCustomerParty/Party", "AccountingSupplierParty/Party"
SEPTEMBER = "2026-09-01", "2026-10-01"


@pytest.fixture
def api(api):
    add_supplier(api)
    return api


def fetch(api, invoice):
    answer = api.get(f"/invoices/{invoice['number']}/ubl", expect=200)
    assert answer["Content-Type"] == "application/xml"
    return answer.content


def valid(api, invoice):
    """It keeps the rules, and asks what the invoice asks."""
    xml = fetch(api, invoice)
    assert faults_in(xml) == [], xml.decode()
    root = etree.fromstring(xml)
    is_credit = invoice["kind"] == "credit_note"
    assert etree.QName(root).localname == ("CreditNote" if is_credit else "Invoice")
    payable = Decimal(text(root, "LegalMonetaryTotal/PayableAmount"))
    assert (-payable if is_credit else payable) == Decimal(invoice["total"])
    return root


def all_valid(api):
    found = api.get("/invoices", {"limit": 1000}).json()["items"]
    for invoice in found:
        valid(api, invoice)
    return found


def september(api, customer=BUSINESS, **terms):
    add_household(api, customer=customer, from_="2026-09-01", invoicing="monthly", **terms)
    send_days(api, *SEPTEMBER)
    bill(api, "2026-10-01")
    return invoices(api)[-1]


def lines_of(root):
    return {text(x, "Item/Name"): x for x in root.iter("{*}InvoiceLine", "{*}CreditNoteLine")}


def test_it_states_the_parties_their_references_the_lines_and_the_debit(api):
    invoice = september(api)
    root = valid(api, invoice)

    stated = {
        "BuyerReference": "Cost centre 12",
        "OrderReference/ID": "PO-7",
        "DueDate": "2026-10-20",
        "InvoicePeriod/EndDate": "2026-09-30",
        "AdditionalDocumentReference/ID": EAN,
        f"{SELLER}/PartyTaxScheme/CompanyID": "NL000099998B57",
        f"{SELLER}/PartyLegalEntity/CompanyID": "87654321",
        f"{SELLER}/PartyIdentification/ID": "NL69ZZZ123456780000",
        f"{BUYER}/PartyTaxScheme/CompanyID": "NL004495445B01",
        f"{BUYER}/PartyLegalEntity/CompanyID": "12345678",
        f"{BUYER}/PostalAddress/StreetName": "Kerkstraat 12",
        f"{BUYER}/PostalAddress/PostalZone": "1011 AB",
        f"{BUYER}/PostalAddress/CityName": "Amsterdam",
        "PaymentMeans/PaymentMeansCode": "59",
        "PaymentMeans/PaymentMandate/PayerFinancialAccount/ID": IBAN,
    }
    assert {path: text(root, path) for path in stated} == stated
    supply = lines_of(root)["Supply"]
    figures = [text(supply, x) for x in ("InvoicedQuantity", "Price/PriceAmount")]
    assert [*map(Decimal, figures)] == [288, Decimal("0.25")]
    assert supply.find("{*}InvoicedQuantity").get("unitCode") == "KWH"
    assert "Cost centre 12" in pdfs.text_of(pdfs.pdf_of(api, invoice))


def test_a_credit_note_names_its_invoice_and_has_the_same_amounts(api):
    invoice = september(api, BUSINESS | {"mandateSignedOn": ...})
    api.patch("/customers/C-1", {"purchaseOrder": "PO-8"}, expect=200)
    first, note = valid(api, invoice), valid(api, credit(api, invoice))

    assert text(first, "PaymentMeans/PayeeFinancialAccount/ID") == "NL02ABNA0123456789"
    assert text(note, "BillingReference/InvoiceDocumentReference/ID") == invoice["number"]
    assert (text(note, "OrderReference/ID"), note.find("{*}PaymentMeans")) == ("PO-7", None)
    amounts = texts(note, "CreditNoteLine/LineExtensionAmount")
    assert amounts == texts(first, "InvoiceLine/LineExtensionAmount")
    bill(api, "2026-10-01")
    assert text(valid(api, invoices(api)[-1]), "OrderReference/ID") == "PO-8"


def test_instalments_and_a_solar_settlement_that_pays_out_and_its_correction_and_credit(api, clock):
    add_household(api, product={"prices": PRICES}, from_="2025-09-01", instalment="33.33")
    bill(api, "2026-08-15")
    send_days(api, "2025-09-01", "2026-09-01", "0.05")
    send_days(api, "2025-09-01", "2026-09-01", "0.2", direction="export")
    bill(api, "2026-09-01")
    [settlement] = invoices(api, kind="settlement")
    send_days(api, "2026-03-01", "2026-03-08", "0.5")
    bill(api, "2026-09-01")
    [correction] = invoices(api, kind="correction")
    credit(api, correction)
    assert Decimal(credit(api, settlement)["total"]) > 0

    assert "instalment" in {each["kind"] for each in all_valid(api)}
    root = valid(api, settlement)
    assert Decimal(settlement["instalmentsDeducted"]) > 0 > Decimal(settlement["total"])
    assert sorted(texts(root, "TaxTotal/TaxSubtotal/TaxCategory/ID")) == ["E", "S"]


@pytest.mark.parametrize("ends_on", ["2026-09-20", "2026-10-01"])
def test_a_final_invoice_that_takes_days_back_or_has_nothing_left(api, ends_on):
    september(api)
    api.post("/contracts/CT-1/end", {"on": ends_on}, expect=200)
    bill(api, "2026-10-06")
    final = all_valid(api)[-1]
    assert (final["kind"], bool(final["lines"])) == ("final", ends_on < "2026-10-01")


def test_windows_and_extras_at_three_rates_of_vat(api):
    extras = [
        {"text": "Member discount", "kind": "percent", "value": "-5"},
        {"text": "Meter rental", "kind": "per_day", "value": "0.10", "vatRate": "0.09"},
        {"text": "Green", "kind": "per_unit", "value": "0.01"},
        {"text": "Bonus", "kind": "once", "value": "-50", "vatRate": "0"},
    ]
    add_household(api, product=WINDOWS, from_="2026-09-01", invoicing="monthly")
    api.post("/contracts/CT-1/extras", [x | {"from": "2026-09-01"} for x in extras], expect=201)
    send_days(api, *SEPTEMBER)
    send_days(api, *SEPTEMBER, "0.02", direction="export")
    bill(api, "2026-10-01")
    [invoice] = invoices(api)
    root = valid(api, invoice)
    valid(api, credit(api, invoice))

    assert {"supply_window", "extra"} <= {line["kind"] for line in invoice["lines"]}
    assert sorted(texts(root, "TaxTotal/TaxSubtotal/TaxCategory/Percent")) == ["0", "21", "9"]
    assert {each["text"] for each in extras} <= lines_of(root).keys()


def test_sharing_gas_and_market_prices_below_zero(api):
    add_street(api, until="2026-09-01")
    monthly = {"from_": "2026-08-01", "invoicing": "monthly"}
    add_household(api, 4, product={"pricing": "dynamic"}, **monthly)
    add_household(api, 5, connection={"commodity": "gas"}, **monthly)
    send_prices(api, "2026-08-01", "2026-09-01", "-12.34")
    send_days(api, "2026-08-01", "2026-09-01", ean=ean_of(4))
    send_days(api, "2026-08-01", "2026-09-01", "0.01", ean=ean_of(5), unit="m3")
    bill(api, "2026-09-01")

    kinds = {line["kind"] for each in all_valid(api) for line in each["lines"]}
    assert kinds >= {"shared_in", "shared_out", "supply_market"}
    assert b'unitCode="MTQ"' in fetch(api, invoices(api, "CT-5")[0])


def test_the_rules_and_the_schema_refuse_a_broken_one(api):
    xml = fetch(api, september(api))
    payable = b'<cbc:PayableAmount currencyID="EUR">'
    assert faults_in(xml.replace(payable, payable + b"1")) == ["BR-CO-16"]
    assert "IssueDay" in faults_in(xml.replace(b"IssueDate", b"IssueDay"))[0]


def test_what_people_typed_stays_text_and_breaks_no_rule(api):
    typed = '</cbc:ID> & <a b="c"> ]]> #123# Zoë'
    add_supplier(api, vatId="applied for", chamberOfCommerce="8765 4321")
    abroad = address(typed) | {"postcode": "B-2000"}
    who = {"name": typed, "purchaseOrder": typed, "vatId": "none", "address": abroad}
    invoice = september(api, who, product={"name": typed})
    path = f"/invoices/{invoice['number']}/credit-note"
    root = valid(api, api.post(path, {"reason": "a\x0bb"}, expect=201).json())

    assert text(root, f"{BUYER}/PartyLegalEntity/RegistrationName") == typed
    assert text(root, "OrderReference/ID") == typed
    assert text(root, f"{BUYER}/PostalAddress/CityName") == "B-2000 Amsterdam"
    assert text(root, f"{BUYER}/PartyTaxScheme/CompanyID") is None
    assert typed in text(root, "Note")
    assert "a\ufffdb" in text(root, "Note")


def test_it_stays_as_it_was_whatever_changes(api, monkeypatch):
    invoice = september(api)
    as_issued = ubl.write_ubl(Invoice.objects.get())
    add_supplier(api, name="Another name")
    change = {"name": "Other", "language": "nl", "buyerReference": None, "kind": "household"}
    api.patch("/customers/C-1", change, expect=200)
    assert fetch(api, invoice) == as_issued

    monkeypatch.setattr(ubl, "COMMERCIAL_INVOICE", "386")
    assert fetch(api, invoice) == as_issued != ubl.write_ubl(Invoice.objects.get())
    with pytest.raises(DatabaseError), transaction.atomic():
        StoredUbl.objects.update(content=b"")


def test_a_business_gets_the_same_file_by_mail_in_the_portal_and_from_staff(api, inbox, staff):
    invoice = september(api)
    add_household(api, 2, from_="2026-10-01", instalment="50")
    bill(api, "2026-10-01")
    drain()
    xml, number, client = fetch(api, invoice), invoice["number"], logged_in()

    files = {x["To"]: [*x.iter_attachments()] for x in inbox.messages}
    assert [x.get_filename() for x in files["c1@example.com"]] == [f"{number}.pdf", f"{number}.xml"]
    assert (files["c1@example.com"][1].get_content(), len(files["c2@example.com"])) == (xml, 1)
    assert "E-invoice" in text_of(client.get(f"/invoices/{number}/"))
    assert client.get(f"/invoices/{number}/ubl/").content == xml
    pk = Invoice.objects.get(number=number).pk
    assert staff.get(f"/admin/billing/invoice/{pk}/do/ubl/").content == xml
    export = ZipFile(io.BytesIO(api.get("/customers/C-1/export").getvalue()))
    assert export.read(f"invoices/{number}.xml") == xml
    assert json.loads(export.read("data.json"))["contracts.customer"][0]["purchase_order"] == "PO-7"


def test_a_business_with_many_sites_gets_them_in_one_zip_file(api, settings, monkeypatch):
    settings.KESTREL_BUNDLE_PER_CUSTOMER = True
    monkeypatch.setattr(mailing, "MOST_ATTACHED", 1)
    for number in (1, 2):
        add_household(
            api, number, customer=BUSINESS | {"id": "C-1"}, from_="2026-10-01", instalment="50"
        )
    bill(api, "2026-10-01")
    drain()
    _cover, packed = make_attachments(Mail.objects.get(key__startswith="invoice:").attachment)
    assert ZipFile(io.BytesIO(packed.content)).namelist() == ["INV-0000001.xml", "INV-0000002.xml"]


def test_the_references_are_set_in_each_place_and_erased_with_the_customer(api, staff):
    def references(id="C-1"):
        return Customer.objects.values_list("buyer_reference", "purchase_order").get(pk=id)

    add_product(api)
    table = ["customer,name,buyer_reference,purchase_order,debit_day", "C-2,B,Hall 2,004711,25"]
    take_over(api, {"customers": table})
    assert references("C-2") == ("Hall 2", "004711")
    assert Customer.objects.get().debit_day == 25

    add_customer(api, **BUSINESS)
    client = logged_in()
    assert "Cost centre 12" in client.get("/account/references/").text
    for slip in ("x" * 101, "two\nlines"):
        assert client.post("/account/references/", {"purchase_order": slip}).status_code == 200
        api.patch("/customers/C-1", {"purchaseOrder": slip}, expect=422)
    client.post("/account/references/", {"buyer_reference": " Hall 1 "})
    assert references() == ("Hall 1", "")
    OpenForm(staff, "/admin/contracts/customer/C-1/change/").send(purchase_order="PO-9")
    assert references() == ("Hall 1", "PO-9")
    api.post("/customers/C-1/anonymise", expect=204)
    assert references() == ("", "")
