from decimal import Decimal
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.test import Client
from django.utils import timezone

from apps.billing import operations as billing
from apps.billing import tasks
from apps.billing.collection import operations
from apps.billing.collection.models import BankLine, BankStatement, Order
from apps.billing.documents import mailing
from apps.billing.ledger.models import Kind
from apps.billing.ledger.operations import note_rebills, post
from apps.billing.operations.runs import run_batch
from kestrel.brand.models import Brand
from kestrel.brand.operations import set_brand
from kestrel.mail.attachments import make_attachments
from kestrel.mail.models import Mail
from tests.support.bank import entry, status_report
from tests.support.billing import bill
from tests.support.bus import drain
from tests.support.contracts import IBAN, add_customer, add_household
from tests.support.desk import mark_posted, print_all
from tests.support.english import english_in, words_in
from tests.support.ledger import balance, book, faults, invoice_entry, open_amounts
from tests.support.pdfs import text_of
from tests.support.portal import mailed_link

BOTH = {"N-1001": "30.00", "N-1002": "50.00"}


@pytest.fixture(autouse=True)
def bundled(bank, settings):
    settings.KESTREL_BUNDLE_PER_CUSTOMER = True
    yield
    assert faults() == []


@pytest.fixture
def debts(payer):
    return [book(number, total) for number, total in BOTH.items()]


def returned(file, amount="-80.00", code="AM04"):
    return entry(amount, end_to_end_id=file.end_to_end_ids[0], returned=code)


@pytest.mark.parametrize("known_by", ["end-to-end id", "batch", "batch and account", "text"])
def test_one_debit_pays_all_invoices_until_its_statement_is_reversed(api, bank, debts, known_by):
    file = bank.collect()
    assert (file.amounts, file.texts("Ustrd")) == (["80.00"], ["2 invoices: N-1001, N-1002"])
    details = {
        "end-to-end id": {"end_to_end_id": file.end_to_end_ids[0]},
        "batch": {"batch": file.id},
        "batch and account": {"batch": file.id, "iban": IBAN},
        "text": {"batch": file.id, "iban": "NL20INGB0001234567", "text": "N-1001, N-1002"},
    }
    bank.report(entry("80.00", **details[known_by]))
    assert (open_amounts(api), {o.status for o in Order.objects.all()}) == ({}, {"paid"})
    assert BankLine.objects.get().customer == "C-1"
    operations.reverse_statement(BankStatement.objects.get(), reason="?", now=timezone.now())
    assert (open_amounts(api), {o.status for o in Order.objects.all()}) == (BOTH, {"pending"})


def test_its_return_with_a_charge_opens_each_invoice_and_is_told_once(api, bank, debts):
    file = bank.collect()
    bank.report(entry("80.00", batch=file.id), returned(file, "-82.50", "MD06"))
    assert open_amounts(api) == BOTH
    mail = Mail.objects.get()
    assert mail.subject == "Your direct debit of €80.00 did not go through"
    assert "Please transfer €80.00" in mail.body
    assert "stating N-1001, N-1002" in mail.body


def test_an_amount_that_is_not_the_whole_debit_waits_for_staff(bank, debts):
    file = bank.collect()
    assert bank.report(entry("30.00", end_to_end_id=file.end_to_end_ids[0]))["unmatched"] == 1


@pytest.mark.parametrize(("comes_back", "again"), [(False, "5.00"), (True, "85.00")])
def test_an_invoice_rebilled_while_it_is_at_the_bank_is_paid_once(bank, debts, comes_back, again):
    file = bank.collect()
    book("N-1003", "-30.00", kind=Kind.CREDIT_NOTE, cancels="N-1001", awaits_rebill=True)
    note_rebills({debts[0]: book("N-1004", "35.00")}, on=timezone.localdate())
    bank.report(entry("80.00", batch=file.id), *[returned(file)] * comes_back)
    assert bank.collect("2026-10-27").amounts == [again]


@pytest.mark.parametrize("comes_back", [False, True])
def test_an_invoice_credited_while_it_is_at_the_bank_is_refunded_or_left_out(
    api, bank, debts, comes_back
):
    file = bank.collect()
    book("N-1003", "-30.00", kind=Kind.CREDIT_NOTE, cancels="N-1001")
    bank.report(entry("80.00", batch=file.id), *[returned(file)] * comes_back)
    if comes_back:
        assert open_amounts(api) == {"N-1002": "50.00"}
        assert bank.collect("2026-10-27").amounts == ["50.00"]
    else:
        assert bank.refund("C-1").amounts == ["30.00"]


def test_after_its_return_one_link_pays_all_of_it_and_nothing_is_debited(api, bank, debts, mollie):
    file = bank.collect()
    bank.report(entry("80.00", batch=file.id), returned(file))
    Client().post(mailed_link(), {"amount": "80.00"})
    mollie.finish(mollie.last)
    assert open_amounts(api) == {}
    api.post("/collections", {"collectOn": "2026-10-27"}, expect=409)


def test_a_debit_that_the_bank_refuses_is_freed_as_a_whole(bank, debts):
    file = bank.collect()
    assert bank.upload(status_report(file.id, orders={file.end_to_end_ids[0]: "AM04"}))["rejected"]
    assert Mail.objects.count() == 1
    file = bank.collect()
    bank.api.post(f"/collections/{file.id}/sent", expect=200)
    operations.release_orders(Order.objects.filter(batch=file.id, item=debts[0]))
    assert bank.collect().amounts == ["80.00"]


def test_hundreds_of_sites_make_one_debit_that_no_file_splits(api, bank, payer, settings):
    settings.KESTREL_DEBITS_PER_FILE = 1
    add_customer(api, id="C-2")
    post([invoice_entry(f"INV-{number:07}", "10.00") for number in range(300)])
    book("N-2001", "7.00", customer="C-2")
    file = bank.collect()
    [text] = file.texts("Ustrd")
    assert (file.amounts, len(text) <= 140, text[-13:]) == (["3000.00"], True, ", INV-0000008")
    assert api.get(f"/collections/{file.id}").json()["count"] == 1
    bank.report(entry("3000.00", batch=file.id), returned(file, "-3000.00"))
    assert (balance(api), len(Mail.objects.get().body) < 1000) == ("3000.00", True)


def add_sites(api, count=2, **customer):
    terms = {"from_": "2026-10-01", "instalment": "50.00"}
    add_household(api, 1, customer=customer, **terms)
    for number in range(2, count + 1):
        add_household(api, number, customer={"id": "C-1"}, **terms)


def invoice_mails():
    return Mail.objects.filter(key__startswith="invoice:").order_by("key")


def test_a_run_of_several_batches_gives_one_mail_one_cover_sheet_and_one_debit(api, bank, settings):
    settings.KESTREL_BILL_BATCH = 1
    add_sites(api, debitDay=25)
    now = timezone.now()
    run = billing.start_bill_run(until=timezone.localdate(), now=now, started_by="Staff")
    run_batch(run.batches.first().pk, now=now)
    drain("billing.mail_invoices")
    tasks.mail_bundles()
    assert not invoice_mails()
    drain()
    tasks.mail_bundles()

    mail = invoice_mails().get()
    cover, *pdfs = make_attachments(mail.attachment)
    assert [each.filename for each in pdfs] == ["INV-0000001.pdf", "INV-0000002.pdf"]
    set_brand(Brand(name="A later name"))
    assert make_attachments(mail.attachment)[0] == cover
    for said in (mail.body, text_of(cover.content)):
        assert all(each in said for each in ("100,00", "26 oktober 2026", "INV-0000002"))
        assert english_in(said) <= words_in("Sample Energy, Example, Kerkstraat AB Amsterdam")
    assert bank.collect("2026-10-26").amounts == ["100.00"]


def test_a_contract_that_is_billed_later_holds_up_nothing_and_gets_its_own_mail(api, bank):
    add_sites(api, 3)
    for ids in (["CT-1", "CT-2"], ["CT-3"]):
        billing.bill_contracts(ids, until=timezone.localdate(), now=timezone.now())
        drain()
    assert [len(each.attachment.splitlines()) for each in invoice_mails()] == [3, 1]
    assert bank.collect().amounts == ["150.00"]


def test_a_bundle_by_post_is_the_notice_of_all_its_invoices(api, bank, staff):
    add_sites(api, email="")
    bill(api, "2026-10-01")
    drain()
    api.post("/collections", {"collectOn": "2026-10-20"}, expect=409)
    run, pages = print_all(staff)
    assert len(pages) == 4  # The letter, the cover sheet and two invoices.
    mark_posted(staff, run)
    assert bank.collect().amounts == ["100.00"]


def test_a_large_bundle_has_only_its_sheet_and_one_transfer_pays_it(api, bank, monkeypatch):
    monkeypatch.setattr(mailing, "MOST_ATTACHED", 3)
    add_sites(api, 4, mandateSignedOn=..., language="en")
    bill(api, "2026-10-01")
    drain()
    mail = invoice_mails().get()
    [cover] = make_attachments(mail.attachment)
    text = "INV-0000001, INV-0000002, INV-0000003"
    assert f"stating {text}." in text_of(cover.content)
    assert "/pay/" in mail.body
    bank.report(entry(Decimal(200), text=text))
    assert open_amounts(api) == {}


def test_a_bundle_is_sent_with_each_file_and_staff_download_them(api, inbox, staff):
    add_sites(api)
    bill(api, "2026-10-01")
    drain()
    mail = invoice_mails().get()
    zipped = staff.get(f"/admin/mail/mail/{mail.pk}/do/attachment/").content
    assert (mail.status, len(ZipFile(BytesIO(zipped)).namelist())) == ("sent", 3)
