"""What a person sees before money moves, and what waits for one."""

from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone

from apps.billing.collection import tasks
from apps.billing.collection.models import Batch, Order
from kestrel.backoffice.work import piles_for
from tests.support.bank import entry
from tests.support.contracts import add_customer
from tests.support.forms import OpenForm
from tests.support.ledger import book
from tests.support.staff import staff_client


def waiting():
    user = staff_client("Billing").get("/admin/").wsgi_request.user
    return {pile.label: count for pile, count in piles_for(user, today=timezone.localdate())}


def three_customers(api):
    for id in ["C-1", "C-2", "C-3"]:
        add_customer(api, id=id)
    book("N-1001", "80.00", on="2026-08-01")
    book("N-2001", "1084.32", on="2026-09-01", customer="C-2")
    for number in range(4):
        book(f"N-300{number}", "15.00", on="2026-09-02", customer="C-3")


def test_a_collection_shows_its_unusual_debits_first_and_asks(api, bank, staff):
    three_customers(api)
    form = OpenForm(staff, "/admin/collection/collection/do/collect/").comes_back()
    assert "Customer C-2: €1,084.32 in all, after no debit before." in form.text
    assert "Customer C-3: 4 invoices at once, €60.00 in all." in form.text
    assert not Batch.objects.exists()

    form.agree()
    batch = Batch.objects.get()
    debits = api.get(f"/collections/{batch}/debits").json()["items"]
    assert [bool(debit["unusual"]) for debit in debits] == [True] * 5 + [False]
    assert "4 invoices at once" in staff.get(f"/admin/collection/collection/{batch}/change/").text


def test_a_scheduled_collection_leaves_unusual_debits_for_a_person(
    api, bank, settings, tmp_path, capsys
):
    three_customers(api)
    settings.KESTREL_COLLECT_ON_SCHEDULE = True
    tasks.collect_what_is_due()
    assert (Order.objects.get().customer_id, waiting()["Unusual debits"]) == ("C-1", 2)
    call_command("collect", f"--folder={tmp_path}")
    assert "Unusual: customer C-2" in capsys.readouterr().err
    assert waiting()["Unusual debits"] == 0


def test_a_large_debit_is_usual_for_whoever_has_paid_one(api, bank, payer):
    book("N-1001", "2000.00")
    bank.report(entry("2000.00", batch=bank.collect().id))
    book("N-1002", "5000.00")
    api.post("/collections", {"collectOn": "2026-10-20", "leaveUnusual": True}, expect=201)


def test_approving_refunds_shows_amounts_accounts_and_the_total(api, bank, payer, staff):
    add_customer(api, id="C-2", name="B. Example", iban="NL20INGB0001234567")
    book("N-1001", "-30.00")
    book("N-2001", "-45.50", customer="C-2")
    form = {"action": "approve_refunds", "_selected_action": ["C-1", "C-2"]}
    page = staff.post("/admin/collection/debtor/", form).text
    assert "B. Example (C-2): €45.50 to NL20 INGB 0001 2345 67" in page
    assert "Refunds: 2, for €75.50 in all." in page
    assert not Batch.objects.exists()


def test_an_approved_refund_file_waits_on_the_start_page_until_it_is_sent(api, bank, payer):
    book("N-1001", "-30.00")
    file = bank.refund("C-1")
    assert waiting()["Refund files to send"] == 1
    api.post(f"/refunds/{file.id}/sent", expect=200)
    assert waiting()["Refund files to send"] == 0


def test_a_plan_with_missed_terms_is_on_the_start_page_also_after_its_last(api, bank, clock):
    add_customer(api, mandateSignedOn=...)
    book("N-1001", "60.00")
    api.post("/customers/C-1/payment-plans", {"terms": 2, "firstDueOn": "2026-10-20"}, expect=201)
    counts = []
    for days in (14, 1, 60):
        clock.advance(timedelta(days=days))
        counts.append(waiting()["Missed payment plans"])
    assert counts == [0, 1, 1]
    assert "60.00" in staff_client().get("/admin/collection/plan/?terms=missed").text
    bank.report(entry("60.00", text="N-1001"))
    assert waiting()["Missed payment plans"] == 0
