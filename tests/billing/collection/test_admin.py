import pytest
from django.contrib import admin
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from apps.billing.collection.admin.debtors import STANDINGS
from apps.billing.collection.models import (
    BankLine,
    BankStatement,
    Batch,
    Hold,
    OnlinePayment,
    Order,
    Payout,
    Plan,
)
from tests.support.bank import entry, statement
from tests.support.contracts import add_customer
from tests.support.ledger import balance, book, faults, open_amounts
from tests.support.staff import staff_client

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def press(api, bank, payer):
    """Presses a button as one of the billing staff, and returns the page that follows."""
    client = staff_client("Billing")

    def press(path, **form):
        page = client.post(f"/admin/{path}/", form | {"_confirmed": "1"}, follow=True)
        assert page.status_code == 200
        return page.text

    return press


def upload(press, xml):
    file = SimpleUploadedFile("statement.xml", xml.encode())
    return press("collection/bankstatement/do/upload", file=file)


def test_staff_collect_download_and_import_the_answer(api, press, staff):
    book("N-1001", "30.00")
    assert "nothing to collect" in press("collection/collection/do/collect", on="2026-10-07")
    assert "collects 30.00" in press("collection/collection/do/collect", on="2026-10-20")
    batch = Batch.objects.get()
    page = f"collection/collection/{batch}"
    assert staff.get(f"/admin/{page}/do/download/").content == bytes(batch.file)
    assert "marked as sent" in press(f"{page}/do/mark_sent")
    assert "Matched: 1" in upload(press, statement(entry("30.00", batch=batch.id)))
    assert balance(api) == "0.00"


def test_staff_are_told_when_an_unsent_file_is_out_of_date(bank, press, staff):
    book("N-1001", "30.00")
    page = f"/admin/collection/collection/{bank.collect().id}/change/"
    assert "Cancel and start again" not in staff.get(page).text
    bank.report(entry("30.00", text="N-1001"))
    assert "Cancel and start again" in staff.get(page).text


def test_what_the_bank_refused_can_be_collected_again(api, bank, press):
    book("N-1001", "30.00")
    file = bank.collect()
    api.post(f"/collections/{file.id}/sent", expect=200)
    assert "Released: 1" in press(f"collection/collection/{file.id}/do/release")
    assert bank.collect().amounts == ["30.00"]


def test_a_batch_that_lacks_a_debit_matches_once_staff_say_which(api, bank, press):
    book("N-1001", "30.00")
    book("N-1002", "70.00")
    file = bank.collect()
    api.post(f"/collections/{file.id}/sent", expect=200)
    bank.report(entry("70.00", batch=file.id))
    press("collection/order", action="release", _selected_action=file.end_to_end_ids[0])
    assert "Matched: 1" in press("collection/bankline/do/match_again")
    assert open_amounts(api) == {"N-1001": "30.00"}


def test_staff_assign_a_return_that_names_nothing_to_its_invoice(api, bank, press):
    book("N-1001", "30.00")
    bank.report(entry("30.00", batch=bank.collect().id), entry("-30.00", returned="AC04"))
    line = BankLine.objects.get(amount=-30)
    press(f"collection/bankline/{line.pk}/do/assign", customer_id="C-1", invoice="n 1001")
    assert (open_amounts(api), Order.objects.get().return_code) == ({"N-1001": "30.00"}, "AC04")


def test_staff_see_a_gap_between_statements_and_can_book_it(bank, press):
    upload(press, statement(entry("10.00", on="2026-10-01"), opening="0.00"))
    assert "may be missing" in upload(press, statement(entry("5.00"), opening="17.00"))
    latest = BankStatement.objects.latest("pk")
    press(f"collection/bankstatement/{latest.pk}/do/book_difference", reason="Lost")
    assert faults() == []


def test_refunds_are_approved_by_billing_staff_alone(press):
    book("N-1001", "-30.00")
    form = {"action": "approve_refunds", "_selected_action": "C-1", "on": "2026-10-07"}
    staff_client("Support").post("/admin/collection/debtor/", form | {"_confirmed": "1"})
    assert not Batch.objects.exists()
    assert "pays 30.00" in press("collection/debtor", **form)
    assert Batch.objects.get().approved_by == "Billing"


def test_staff_follow_up_a_debt_from_the_customers_account(api, press):
    add_customer(api, id="C-2", iban=..., mandateSignedOn=...)
    book("N-1001", "100.00", on="2026-09-01", customer="C-2")
    do = "collection/debtor/C-2/do"
    assert "Reminder 1 asks for 100.00" in press(f"{do}/remind")
    press(f"{do}/goodwill", amount="10", reason="Long wait")
    press(f"{do}/agree_plan", terms=3, first_due_on="2026-11-01")
    assert "has ended" in press(f"collection/plan/{Plan.objects.get().pk}/do/end")
    press(f"{do}/hold", reason="Debt counselling")
    assert "is lifted" in press(f"collection/hold/{Hold.objects.get().pk}/do/lift")
    assert "Wrote off 90.00" in press(f"{do}/write_off", reason="Bankrupt")
    assert balance(api, "C-2") == "0.00"


def test_every_page_shows_and_peoples_text_stays_text(api, bank, staff):
    add_customer(api, name=MARKUP)
    online = {"amount": 1, "description": MARKUP, "failure": MARKUP, "created_at": timezone.now()}
    OnlinePayment.objects.create(customer_id="C-1", **online)
    Payout.objects.create(reference=MARKUP, paid_out_on="2026-10-01", amount=1)
    book("N-1001", "30.00", on="2026-09-01")
    file = bank.collect()
    returned = entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned="AM04", text=MARKUP)
    bank.report(entry("30.00", batch=file.id), returned)
    add_customer(api, id="C-2")
    for path, body in [
        ("/customers/C-1/reminders", {}),
        ("/customers/C-1/payment-plans", {"terms": 2, "firstDueOn": "2026-11-01"}),
        ("/customers/C-1/reminder-holds", {"reason": MARKUP}),
        ("/customers/C-2/goodwill", {"amount": 5, "reason": MARKUP}),
        ("/refunds", {"customers": ["C-2"]}),
        ("/ledger/closed-months", {"month": "2026-09"}),
    ]:
        api.post(path, body, expect=201)
    pages = [f"/admin/collection/debtor/?standing={s}" for s in STANDINGS]
    pages.append("/admin/collection/plan/?terms=missed")
    for model, page in admin.site._registry.items():
        if model._meta.app_label in ("collection", "ledger"):
            name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
            rows = model.objects.filter(kind=page.kind) if hasattr(page, "kind") else model.objects
            pages += [reverse(f"{name}_changelist", query=q) for q in ({}, {"q": "C-1"})]
            pages += [reverse(f"{name}_change", args=[r.pk]) for r in (rows.first(), rows.last())]
    for path in set(pages):
        response = staff.get(path)
        assert (response.status_code, MARKUP in response.text) == (200, False), path
