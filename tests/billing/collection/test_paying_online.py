from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core import checks
from django.db import connection
from django.db.models import Sum
from django.test import Client
from django.utils import timezone

from apps.billing.collection import queries, tasks
from apps.billing.collection.models import BankLine, BankStatement, OnlinePayment, Payout
from apps.billing.ledger.models import Kind, Posting
from apps.billing.ledger.operations import note_rebills
from kestrel.mail.models import Mail
from tests.support.bank import entry
from tests.support.english import english_in, readable
from tests.support.ledger import balance, book, faults, open_amounts
from tests.support.portal import document, logged_in, mailed_link, text_of

PAYOUT = "Mollie REF T1234567.2610.01"


@pytest.fixture(autouse=True)
def link(bank, payer, mollie):
    yield queries.PayLink([book("N-1001", "30.00")]).path
    assert faults() == []


def press_pay(link, amount="30.00", client=None):
    return (client or Client()).post(link, {"amount": amount})


def paid(link, mollie, amount="30.00"):
    assert press_pay(link, amount).status_code == 303
    assert mollie.finish(mollie.last) == 200
    return mollie.last


def account(role):
    return str(Posting.objects.filter(role=role).aggregate(sum=Sum("amount", default=0))["sum"])


def test_a_returned_debit_is_paid_by_the_link_in_its_mail_and_counts_once(api, bank, mollie, staff):
    file = bank.collect()
    bank.report(entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned="AM04"))
    bank.report(entry("30.00", batch=file.id))
    book("N-1002", "45.00")
    link = mailed_link()
    assert "Pay now with iDEAL" in Mail.objects.get().body
    page = text_of(Client().get(link))
    assert "Pay €30.00" in page
    assert [each for each in ("A. Example", "C-1", "N-1002", "4300") if each in page] == []

    assert press_pay(link)["Location"] == mollie.last["_links"]["checkout"]["href"]
    assert (mollie.last["method"], mollie.last["description"]) == ("ideal", "N-1001")
    mollie.finish(mollie.last)
    mollie.call(mollie.last)

    assert "We have received your €30.00" in text_of(Client().get(mollie.last["redirectUrl"]))
    assert (open_amounts(api), account("payment_provider")) == ({"N-1002": "45.00"}, "30.00")
    assert "nothing to pay" in text_of(Client().get(link))
    assert "Payment of €30.00: iDEAL" in staff.get("/admin/contracts/customer/C-1/change/").text
    [listed] = api.get("/customers/C-1/online-payments").json()["items"]
    assert (listed["status"], listed["reference"]) == ("paid", mollie.last["id"])


def test_a_webhook_books_only_what_the_provider_confirms(api, link, mollie):
    press_pay(link)
    assert (mollie.call(mollie.last), balance(api)) == (200, "30.00")
    mollie.is_down = True
    assert (mollie.finish(mollie.last), balance(api)) == (503, "30.00")
    mollie.is_down = False
    assert (mollie.call(mollie.last), balance(api)) == (200, "0.00")


def test_polling_finds_a_payment_and_a_chargeback_without_webhooks(api, link, mollie, clock):
    press_pay(link)
    mollie.finish(mollie.last, call=False)
    clock.advance(timedelta(minutes=6))
    tasks.check_online_payments()
    assert balance(api) == "0.00"
    mollie.take_back(mollie.last, "30.00", call=False)
    clock.advance(timedelta(days=2))
    tasks.check_online_payments()
    assert open_amounts(api) == {"N-1001": "30.00"}


def test_two_tabs_and_two_webhooks_at_one_moment_make_one_payment(api, link, mollie):
    def twice(work):
        def run(_):
            try:
                return work()
            finally:
                connection.close()

        with ThreadPoolExecutor(2) as pool:
            return set(pool.map(run, range(2)))

    assert len(twice(lambda: press_pay(link)["Location"])) == len(mollie.payments) == 1
    mollie.finish(mollie.last, call=False)
    assert twice(lambda: mollie.call(mollie.last)) == {200}
    assert balance(api) == "0.00"


def test_a_tab_left_open_cannot_pay_again_even_before_the_webhook(api, link, mollie):
    press_pay(link)
    mollie.finish(mollie.last, call=False)
    page = text_of(Client().post(link, {"amount": "30.00"}, follow=True))
    assert "has changed" in page
    assert (len(mollie.payments), balance(api)) == (1, "0.00")


def test_a_collection_waits_for_a_payment_until_that_expires(api, bank, link, mollie):
    press_pay(link)
    refusal = api.post("/collections", {"collectOn": "2026-10-20"}, expect=409).json()
    assert "being paid online" in refusal["detail"]
    mollie.finish(mollie.last, "expired")
    assert "Try again" in text_of(Client().get(mollie.last["redirectUrl"]))
    assert bank.collect().amounts == ["30.00"]


def test_what_is_at_the_bank_cannot_be_paid_as_well(bank, link, mollie):
    bank.collect()
    assert "A direct debit for €30.00 is on its way" in text_of(Client().get(link))
    assert (press_pay(link).status_code, mollie.payments) == (302, {})


def test_a_payment_that_crosses_a_debit_after_all_becomes_credit(api, bank, link, mollie, clock):
    press_pay(link)
    clock.advance(timedelta(days=3))
    file = bank.collect()
    api.post(f"/collections/{file.id}/sent", expect=200)
    mollie.finish(mollie.last)
    assert faults() == []
    bank.report(entry("30.00", batch=file.id))
    assert bank.refund("C-1").amounts == ["30.00"]


def test_an_invoice_credited_during_its_payment_leaves_its_rebill_the_difference(api, link, mollie):
    press_pay(link)
    old = OnlinePayment.objects.get().debts.get().pk
    book("N-1002", "-30.00", kind=Kind.CREDIT_NOTE, cancels="N-1001", awaits_rebill=True)
    note_rebills({old: book("N-1003", "42.00")}, on=timezone.localdate())
    mollie.finish(mollie.last)
    assert open_amounts(api) == {"N-1003": "12.00"}
    assert "Pay €12.00" in text_of(Client().get(link))


def test_a_chargeback_opens_its_own_invoice_until_it_is_reversed(api, link, mollie):
    book("N-1000", "99.00", on="2026-09-01")
    payment = paid(link, mollie)
    mollie.take_back(payment, "10.00")
    mollie.call(payment)
    assert open_amounts(api) == {"N-1000": "99.00", "N-1001": "10.00"}
    assert Mail.objects.get().subject == "Your payment of €10.00 was taken back"
    mollie.take_back(payment, "0.00")
    assert open_amounts(api) == {"N-1000": "99.00"}
    mollie.take_back(payment, "30.00", field="amountRefunded")
    assert (open_amounts(api)["N-1001"], account("payment_provider")) == ("30.00", "0.00")


def test_a_chargeback_after_a_credit_note_and_its_refund_is_owed_once(api, bank, link, mollie):
    payment = paid(link, mollie)
    book("N-1002", "-30.00", kind=Kind.CREDIT_NOTE, cancels="N-1001")
    refund = bank.refund("C-1")
    bank.report(entry("-30.00", end_to_end_id=refund.end_to_end_ids[0]))
    mollie.take_back(payment, "30.00")
    assert balance(api) == "30.00"
    paid(mailed_link(), mollie)
    assert (balance(api), open_amounts(api)) == ("0.00", {})


def test_a_debit_that_crossed_a_payment_and_comes_back_asks_nothing(api, bank, link, mollie, clock):
    press_pay(link)
    clock.advance(timedelta(days=3))
    file = bank.collect()
    api.post(f"/collections/{file.id}/sent", expect=200)
    mollie.finish(mollie.last)
    bank.report(entry("30.00", batch=file.id))
    bank.report(entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned="MD06"))
    assert (balance(api), open_amounts(api)) == ("0.00", {})
    assert "/pay/" not in Mail.objects.get().body


def test_a_plan_is_paid_a_term_at_a_time_and_a_dispute_not_at_all(api, link, mollie):
    api.post("/customers/C-1/payment-plans", {"terms": 3, "firstDueOn": "2026-11-01"}, expect=201)
    paid(link, mollie, "10.00")
    assert "Pay €10.00" in text_of(Client().get(link))
    api.post("/customers/C-1/reminder-holds", {"reason": "?", "invoice": "N-1001"}, expect=201)
    assert "nothing to pay" in text_of(Client().get(link))


def test_the_payout_and_its_fees_empty_the_account_and_a_reversal_fills_it(api, bank, link, mollie):
    paid(link, mollie)
    mollie.settle("1234567.2610.01", "29.61", costs=["0.3872"])
    assert bank.report(entry("29.61", text=PAYOUT))["matched"] == 1
    assert queries.payouts_without_fees().count() == 1
    tasks.fetch_payouts()
    tasks.fetch_payouts()
    assert (account("payment_provider"), account("provider_fees")) == ("0.00", "0.39")
    assert (balance(api), faults()) == ("0.00", [])

    api.post(
        f"/bank-statements/{BankStatement.objects.get().pk}/reverse", {"reason": "?"}, expect=200
    )
    assert (account("payment_provider"), balance(api), faults()) == ("29.61", "0.00", [])
    bank.balance = Decimal(1000)
    bank.report(entry("29.61", text=PAYOUT))
    assert account("payment_provider") == "0.00"


def test_staff_book_a_payout_that_is_not_recognised_and_correct_its_fees(bank, link, mollie, staff):
    paid(link, mollie)
    bank.report(entry("29.61", text="Uitbetaling"))
    line = f"/admin/collection/bankline/{BankLine.objects.get().pk}"
    staff.post(f"{line}/do/assign_payout/", {"reference": "Week 41", "_confirmed": "1"})
    fees = f"/admin/collection/payout/{Payout.objects.get().pk}/do/enter_fees/"
    staff.post(fees, {"fees": "39", "_confirmed": "1"})
    assert "brought in only 30.00" in " ".join(faults())
    staff.post(fees, {"fees": "0.39", "_confirmed": "1"})
    assert (account("payment_provider"), account("provider_fees")) == ("0.00", "0.39")


def test_the_audit_finds_a_payout_that_never_came_and_a_payment_that_is_not_booked(
    bank, link, mollie
):
    paid(link, mollie)
    mollie.settle("1234567.2610.01", "29.61", costs=["0.39"])
    tasks.fetch_payouts()
    bank.report(entry("1.00", text="Interest"))
    assert "the statements show 0.00 of it" in " ".join(faults())
    bank.report(entry("29.61", text=PAYOUT))
    OnlinePayment.objects.update(charged_back=5)
    assert "leave -5.00 at the provider, but the ledger has 0.00" in " ".join(faults())
    OnlinePayment.objects.update(charged_back=0)


def test_a_provider_that_is_down_or_hangs_leaves_the_transfer(
    bank, link, mollie, settings, dripping
):
    mollie.is_down = True
    assert "make a transfer" in text_of(Client().post(link, {"amount": "30.00"}, follow=True))
    settings.KESTREL_MOLLIE_URL = f"http://127.0.0.1:{dripping(b'x').port}"
    settings.KESTREL_PROVIDER_TIMEOUT_SECONDS = 0.2
    assert "make a transfer" in text_of(Client().post(link, {"amount": "30.00"}, follow=True))
    assert bank.collect().amounts == ["30.00"]


def test_a_link_that_is_cut_short_or_altered_shows_nothing(link):
    other = queries.PayLink([book("N-1002", "5.00")]).path
    for path in (f"{link[:-4]}/", f"{other.split('~')[0]}~{link.split('~')[1]}"):
        assert Client().get(path).status_code == 404


def test_an_invoice_that_awaits_its_debit_can_be_paid_from_the_portal_in_dutch(api, link, mollie):
    api.post("/customers/C-1/goodwill", {"amount": "5.00", "reason": "Sorry"}, expect=201)
    assert document(logged_in().get("/invoices/")).xpath("//a[starts-with(@href, '/pay/')]") == []
    client = Client(headers={"Accept-Language": "nl"})
    [amount] = document(client.get(link)).xpath("//input[@name='amount']/@value")
    press_pay(link, amount, client)
    pages = [client.get(link), client.get(mollie.last["redirectUrl"])]
    mollie.finish(mollie.last)
    pages += [client.get(link), client.get(mollie.last["redirectUrl"])]
    assert english_in(" ".join(readable(page.text) for page in pages)) <= {
        "sample",
        "energy",
        "english",
    }
    assert balance(api) == "0.00"


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [("PAYMENT_PROVIDER", "molly", "choose from mollie"), ("MOLLIE_KEY", "", "an API key")],
)
def test_a_slip_in_the_settings_is_named_at_the_start(settings, name, value, advice):
    setattr(settings, f"KESTREL_{name}", value)
    assert advice in " ".join(each.msg for each in checks.run_checks())
