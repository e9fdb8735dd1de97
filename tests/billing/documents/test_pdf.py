import re
from decimal import Decimal

import pytest
from django.utils import timezone

from apps.billing import operations
from tests.support import portal
from tests.support.billing import add_supplier, bill, confirm_taxes, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import EAN, add_household
from tests.support.metering import registers, upload_registers
from tests.support.pdfs import pdf_of, text_of


def september(api, **customer):
    """288 kWh at 0.25, of which one day is estimated."""
    add_supplier(api)
    customer = {"language": "en"} | customer
    terms = {"from_": "2026-09-01", "invoicing": "monthly", "fixedUntil": "2027-09-01"}
    add_household(api, customer=customer, **terms)
    send_days(api, "2026-09-01", "2026-09-30")
    send_days(api, "2026-09-30", "2026-10-01", quality="estimated")
    upload_registers(api, registers("2026-09-01", 1000), registers("2026-10-01", 1288))
    bill(api, "2026-10-01")
    (invoice,) = invoices(api)
    return invoice


def test_an_invoice_states_what_the_law_asks(api):
    invoice = september(api)

    text = text_of(pdf_of(api, invoice))

    for stated in [
        invoice["number"],
        "Date 6 October 2026",
        "1 September 2026 to 30 September 2026",
        EAN,
        "Kerkstraat 12, 1011 AB Amsterdam",
        "Sample Energy",
        "Proefweg 2",
        "service@example.com",
        "VAT id NL000099998B57",
        "Chamber of commerce 87654321",
        "Sample single",
        "Taken from the grid 288.000 kWh",
        "of which estimated 9.600 kWh",
        "1,000.000",
        "1,288.000",
        "Supply €78.00",
        "Grid €30.00",
        f"Costs at 21% VAT €{invoice['net']} €{invoice['vat']} €{invoice['total']}",
        f"To pay €{invoice['total']}",
        "NL91 ABNA 0417 1643 00 on or soon after 20 October 2026",
        "Fixed term ends 1 September 2027",
        "Geschillencommissie",
        "Switching supplier",
    ]:
        assert stated in text


def test_a_dutch_customer_gets_dutch_words_and_numbers(api):
    invoice = september(api, language="nl", iban=..., mandateSignedOn=...)

    text = text_of(pdf_of(api, invoice))

    assert f"Te betalen € {invoice['total'].replace('.', ',')}" in text
    assert "1.288,000" in text
    assert "uiterlijk 20 oktober 2026 over naar NL02 ABNA 0123 4567 89" in text


def test_a_name_full_of_markup_stays_text(api):
    name = '#panic("x") *Zoë* $a$ <b> @c {due} \\ ]'

    assert name in text_of(pdf_of(api, september(api, name=name)))


def test_the_document_stays_the_same_when_the_customer_and_supplier_change(api, clock):
    invoice = september(api)
    first = pdf_of(api, invoice)

    clock.set("2026-12-01T12:00:00+01:00")
    add_supplier(api, name="Renamed Energy")
    api.patch("/customers/C-1", {"name": "Renamed", "language": "nl"}, expect=200)

    assert pdf_of(api, invoice) == first


def test_a_credit_note_names_the_invoice_that_it_cancels(api):
    invoice = september(api)
    operations.issue_credit_note(invoice["number"], reason="Wrong meter.", now=timezone.now())

    text = text_of(pdf_of(api, invoices(api)[-1]))

    assert f"This cancels invoice {invoice['number']}. Wrong meter." in text
    assert f"To receive €{invoice['total']}" in text


def test_a_credit_note_does_not_chart_days_that_may_be_the_next_occupants(api):
    invoice = september(api)
    api.post("/contracts/CT-1/end", {"on": "2026-09-10"}, expect=200)

    operations.issue_credit_note(invoice["number"], reason="Left.", now=timezone.now())

    charts = ["kWh per day" in text_of(pdf_of(api, each)) for each in invoices(api)]
    assert charts == [True, False]


@pytest.fixture
def solar_year(api, clock):
    clock.set("2027-07-02T12:00:00+02:00")
    add_supplier(api)
    confirm_taxes(api)
    prices = [{"from": "2026-01-01", "rate": "0.15", "perDay": "0.2", "feedIn": "0.08"}]
    terms = {"from_": "2026-07-01", "instalment": "50.00"}
    add_household(api, customer={"language": "en"}, product={"prices": prices}, **terms)
    send_days(api, "2026-07-01", "2027-07-01", "0.08")
    send_days(api, "2026-07-01", "2027-07-01", "0.09", direction="export")
    bill(api, "2027-06-01")
    bill(api, "2027-07-01")
    return {invoice["kind"]: invoice for invoice in invoices(api)}


def test_a_yearly_settlement_opens_with_a_summary(api, solar_year):
    text = text_of(pdf_of(api, solar_year["settlement"]))

    assert text.index("Summary") < text.index("Specification")
    assert "Instalments invoiced (12), with VAT \N{MINUS SIGN}€600.00" in text
    assert f"Your monthly instalment will be €{solar_year['instalment']['total']}" in text
    assert "Fed into the grid 3,153.600 kWh" in text
    assert "An advance on your energy costs" in text_of(pdf_of(api, solar_year["instalment"]))


def test_a_year_across_the_end_of_netting_says_what_was_netted(api, solar_year):
    text = text_of(pdf_of(api, solar_year["settlement"]))

    assert "from 1 July 2026 to 31 December 2026, 1,413.440 kWh that you fed in is set off" in text
    assert "Since 1 January 2027 there is no net metering" in text


def test_both_vat_amounts_and_both_instalment_totals_stand_in_one_sum(api, solar_year):
    settlement = solar_year["settlement"]
    text = text_of(pdf_of(api, settlement)).replace("\N{MINUS SIGN}€", "-").replace("€", "")

    table = text.partition("Without VAT VAT With VAT")[2].partition("Questions")[0]
    figures = [Decimal(each.replace(",", "")) for each in re.findall(r"-?[\d,]+\.\d\d", table)]
    *costs, paid, total = (figures[n : n + 3] for n in range(0, len(figures), 3))
    assert [sum(column) for column in zip(*costs, paid, strict=True)] == total
    assert total == [Decimal(settlement[name]) for name in ("net", "vat", "total")]
    assert paid == [Decimal("-495.84"), Decimal("-104.16"), -600]
    assert f"VAT on these costs {sum(vat for _, vat, _ in costs)}" in text


def pdf_and_page(api, invoice):
    page = portal.logged_in().get(f"/invoices/{invoice['number']}/")
    return text_of(pdf_of(api, invoice)), portal.text_of(page)


def test_the_pdf_and_the_portal_say_what_was_used_netted_and_charged(api, solar_year):
    pdf, page = pdf_and_page(api, solar_year["settlement"])

    for text in (pdf, page):
        assert "Taken from the grid 2,803.200 kWh" in text
        assert "Netted 1,413.440 kWh Charged after netting 1,389.760 kWh" in text
        assert "is estimated" not in text


def test_a_netted_line_is_not_called_what_was_used(api):
    add_supplier(api)
    terms = {"from_": "2026-08-01", "invoicing": "monthly"}
    add_household(api, customer={"language": "en"}, product={"pricing": "dual"}, **terms)
    send_days(api, "2026-08-01", "2026-10-01", "0.1")
    send_days(api, "2026-08-01", "2026-10-01", "0.09", direction="export")
    bill(api, "2026-10-01")

    first, second = (pdf_and_page(api, each)[1] for each in invoices(api))

    assert "Netted 267.840 kWh Charged after netting 29.760 kWh" in first
    assert "left of your use after netting" in first
    assert "What you used" not in first + second
    assert "Netting runs over your whole settlement year" in second


@pytest.mark.parametrize(
    ("read_on_new_year", "has_intervals", "is_estimated"),
    [(False, False, True), (True, False, False), (False, True, False)],
)
def test_a_split_between_two_register_readings_is_said_to_be_estimated(
    api, clock, read_on_new_year, has_intervals, is_estimated
):
    clock.set("2027-04-02T12:00:00+02:00")
    add_supplier(api)
    confirm_taxes(api)
    add_household(api, customer={"language": "en"}, from_="2026-04-01")
    if has_intervals:
        send_days(api, "2026-04-01", "2027-04-01", "0.1")
    between = [registers("2027-01-01", 3500)] if read_on_new_year else []
    upload_registers(api, registers("2026-04-01", 1000), *between, registers("2027-04-01", 4504))
    bill(api, "2027-04-01")

    for text in pdf_and_page(api, invoices(api, kind="settlement")[0]):
        assert ("The split at 1 January 2027 is estimated" in text) == is_estimated
        assert ("between 1 April 2026 and 1 April 2027 over the days" in text) == is_estimated


def test_a_final_invoice_before_the_last_settlement_names_the_days_that_it_takes_back(api):
    add_supplier(api)
    add_household(api, customer={"language": "en"}, from_="2026-09-01", invoicing="monthly")
    send_days(api, "2026-09-01", "2026-10-01")
    bill(api, "2026-10-01")
    api.post("/contracts/CT-1/end", {"on": "2026-09-14"}, expect=200)
    drain()

    pdf, page = pdf_and_page(api, invoices(api, kind="final")[0])

    assert "Grid fee 14 Sep 2026 to 30 Sep 2026 17 days back €1.00000" in pdf
    for text in (pdf, page):
        assert "already charged you for 14 September 2026 to 30 September 2026" in text
        assert "163.200 kWh back" in text


def test_a_mandate_that_has_lapsed_announces_no_debit(api):
    invoice = september(api, mandateSignedOn="2023-10-10")

    assert "Please transfer this by 20 October 2026" in text_of(pdf_of(api, invoice))


def test_a_repriced_line_says_why_its_price_does_not_give_its_amount(api):
    september(api)
    fees = [{"from": "2023-01-01", "perDay": "1.10"}]
    api.patch(f"/connections/{EAN}", {"gridFees": fees}, expect=200)
    bill(api, "2026-10-01")

    first, correction = (text_of(pdf_of(api, each)) for each in invoices(api))
    assert "0 days €1.10000* 21% €3.00" in correction
    assert ["also brings earlier invoices" in text for text in (first, correction)] == [False, True]


def test_the_invoice_is_mailed_with_its_pdf(api, inbox):
    invoice = september(api, name="Zoë & <Co>")
    drain()

    (message,) = inbox.messages
    (attachment,) = message.iter_attachments()
    assert message["To"] == "c1@example.com"
    assert message["Subject"] == f"Settlement {invoice['number']} from Sample Energy"
    assert "Dear Zoë & <Co>," in message.get_body().get_content()
    assert attachment.get_content() == pdf_of(api, invoice)


def test_an_unknown_invoice_is_not_found(api):
    assert api.get("/invoices/nope/pdf", expect=404).json()["code"] == "no_such_invoice"
