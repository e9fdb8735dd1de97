from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from apps.billing.collection import queries, tasks
from apps.billing.collection.events import SendReminder
from kestrel.events.bus import Reply, publish
from kestrel.mail.models import Mail
from tests.support.bank import entry
from tests.support.bus import drain, published
from tests.support.contracts import add_customer
from tests.support.ledger import book


@pytest.fixture
def late(api, bank):
    """C-1 has no mandate, and should have paid on 15 September."""
    add_customer(api, language="en", iban=..., mandateSignedOn=...)
    book("N-1001", "1210.00", on="2026-09-01")


def ask():
    """The reply's refusal, or else the reminder's level."""
    with transaction.atomic():
        publish(SendReminder(customer_id="C-1"))
    drain()
    reply = published(Reply)[-1]
    return reply.refusal or int(reply.result["level"])


def reminders():
    return list(Mail.objects.filter(key__startswith="reminder:").order_by("created_at"))


def test_three_reminders_each_allow_14_days_and_then_a_person_decides(late, clock):
    for level in (1, 2, 3):
        assert ask() == level
        clock.advance(timedelta(days=14))
        assert ask() == "reminded_recently"
        assert not queries.awaiting_decision(timezone.localdate()).exists()
        clock.advance(timedelta(days=1))
    assert ask() == "no_reminders_left"
    assert queries.awaiting_decision(timezone.localdate()).get().pk == "C-1"
    first, _, last = reminders()
    assert first.subject == "Reminder: €1,210.00 is still open"
    assert "by 20 October 2026" in first.body
    assert last.subject.startswith("Last reminder")
    assert all("payment plan" in mail.body for mail in reminders())


def test_a_reminder_speaks_the_customers_language(api, bank):
    add_customer(api, language="nl", iban=..., mandateSignedOn=...)
    book("N-1001", "1210.00", on="2026-09-01")
    api.post("/customers/C-1/reminders", expect=201)
    [mail] = reminders()
    assert mail.subject == "Herinnering: er staat nog € 1.210,00 open"
    assert "betalingsregeling" in mail.body


def test_reminders_stop_on_payment_and_a_later_debt_gets_three_of_its_own(late, bank, clock):
    assert ask() == 1
    clock.advance(timedelta(days=15))
    book("N-1002", "10.00", on="2026-10-01")
    assert ask() == 2
    bank.report(entry("1210.00", text="N-1001"))
    clock.advance(timedelta(days=15))
    assert ask() == 2
    bank.report(entry("10.00", text="N-1002"))
    clock.advance(timedelta(days=15))
    assert ask() == "nothing_overdue"


def test_credit_is_taken_off_before_reminding(api, late):
    book("N-1002", "-1000.00")
    assert api.post("/customers/C-1/reminders", expect=201).json()["amount"] == "210.00"


@pytest.mark.parametrize("dispute", [{}, {"invoice": "N-1001"}])
def test_reminders_pause_during_a_hold_or_a_dispute(api, late, dispute):
    hold = api.post("/customers/C-1/reminder-holds", {"reason": "Called us"} | dispute, expect=201)
    assert ask() == "reminders_paused"
    api.post(f"/reminder-holds/{hold.json()['id']}/lift", expect=200)
    assert ask() == 1


def test_reminders_pause_during_a_plan(api, late, clock):
    api.post("/customers/C-1/payment-plans", {"terms": 2, "firstDueOn": "2026-11-01"}, expect=201)
    clock.set("2026-12-14T12:00:00+01:00")
    assert ask() == "reminders_paused"
    clock.advance(timedelta(days=1))
    assert ask() == 1


def test_whoever_gave_a_mandate_is_not_late_until_a_debit_comes_back(bank, payer):
    book("N-1001", "30.00", on="2026-09-01")
    assert ask() == "nothing_overdue"
    file = bank.collect()
    returned = entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned="AM04")
    bank.report(entry("30.00", batch=file.id), returned)
    assert ask() == 1


def test_the_schedule_reminds_once_and_only_when_statements_show_no_payment(late, bank):
    def run_twice():
        tasks.remind_who_is_late()
        tasks.remind_who_is_late()
        drain()
        return len(reminders())

    assert run_twice() == 0
    bank.report(entry("1.00", on="2026-09-14"))
    assert run_twice() == 0
    bank.report(entry("1.00", on="2026-09-15"))
    assert run_twice() == 1
    assert run_twice() == 1


def test_an_invoice_is_not_debited_again_while_a_reminder_asks_for_a_transfer(api, bank, payer):
    book("N-1001", "30.00", on="2026-09-01")
    file = bank.collect()
    returned = entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned="AM04")
    bank.report(entry("30.00", batch=file.id), returned)
    assert ask() == 1
    refused = api.post("/collections", {"collectOn": "2026-10-20"}, expect=409).json()
    assert refused["detail"].endswith("on 2026-10-21.")
    assert bank.collect("2026-10-21").amounts == ["30.00"]
