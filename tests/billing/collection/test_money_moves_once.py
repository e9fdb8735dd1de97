"""Staff, customers and the bank do things in any order, and a bookkeeper checks every step.

For a longer run: `MONEY_SEED=7 MONEY_STEPS=5000 pytest -s -k fair tests/billing/collection`.
"""

import os
from collections import Counter
from contextlib import ExitStack
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from io import BytesIO
from itertools import count
from random import Random

import pytest
from django.db import transaction
from django.test import override_settings
from django.utils import timezone
from hypothesis import Phase, note, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from lxml import etree

from apps.billing import operations as billing
from apps.billing.collection import operations, queries
from apps.billing.collection.models import OnlinePayment, Order, Reminder
from apps.billing.collection.position import Position
from apps.billing.leaving.operations import credit_endings
from apps.billing.ledger import queries as ledger
from apps.billing.models import Invoice
from apps.billing.queries.accounts import BOOKING
from apps.contracts import operations as contracts
from apps.contracts.schemas import ConnectionChange
from kestrel.core.refusals import Refusal
from kestrel.core.uploads import Upload
from tests.support.bank import Sent, entry, statement
from tests.support.billing import send_days
from tests.support.bookkeeper import Bill, Bookkeeper
from tests.support.bus import drain
from tests.support.contracts import add_household, ean_of

SEED = int(os.environ.get("MONEY_SEED", "0"))
STEPS = int(os.environ.get("MONEY_STEPS", "120"))

# The numbers of each customer's contracts. 2 has instalments, and C-4 pays by transfer.
CONTRACTS = {"C-1": [1, 2], "C-3": [3], "C-4": [4]}
START = datetime.fromisoformat("2026-03-02T12:00:00+01:00")

AMOUNTS = [Decimal(each) for each in ["0.01", "20.00", "75.50", "150.00"]]


class Money(RuleBasedStateMachine):
    def __init__(self, clock, mollie, counts, run):
        super().__init__()
        self.clock, self.counts, self.model = clock, counts, Bookkeeper()
        self.has_returned = False
        self.mollie, self.checkouts, self.paid_online = mollie, [], []
        self.undo = ExitStack()
        self.undo.enter_context(transaction.atomic())
        self.is_bundled = bool(run % 2)
        self.undo.enter_context(override_settings(KESTREL_BUNDLE_PER_CUSTOMER=self.is_bundled))
        self.run, self.steps, self.now, self.has_adjusted = run, 0, START, False
        self.files, self.executed, self.statements, self.imported = [], [], [], set()
        self.holds, self.plans, self.endings = [], [], {}
        self.bank_balance = Decimal(1000)
        self.seen_orders, self.last_invoice, self.last_reminder = set(), 0, 0
        clock.set(START.isoformat())

    def teardown(self):
        with self.undo:
            if not transaction.get_rollback():
                faults = [*ledger.audit(), *queries.audit_provider()]
                transaction.set_rollback(True)
                assert faults == []

    @property
    def today(self):
        return timezone.localdate(self.now)

    @property
    def standing(self):
        return [number for number, bill in self.model.bills.items() if not bill.is_canceled]

    @initialize(dice=st.integers(0, 2**32))
    def first_bills(self, dice):
        """Chance seldom comes to a joint debit or a checkout, so a run starts with either."""
        anyone = Random(f"{self.run}/{dice}").choice(["C-1", "C-1", "C-3", "C-4"])
        self.customer = "C-1" if self.is_bundled else anyone
        self.bill_run()
        if self.is_bundled:
            self.files.append(operations.collect(on=self.today + timedelta(days=14), now=self.now))
        else:
            self.random = Random(dice)
            self.customer_presses_pay()

    def bill_run(self):
        ids = [f"CT-{number}" for number in CONTRACTS[self.customer]]
        billing.bill_contracts(ids, until=self.today, now=self.now)
        self.note_invoices()
        self.model.is_rebill_due = False

    def note_invoices(self):
        for pk, number, kind, credits, *facts in Invoice.objects.filter(
            pk__gt=self.last_invoice
        ).values_list(
            "pk", "number", "kind", "credits__number", "contract", "starts_on", "ends_on", "total"
        ):
            self.last_invoice = pk
            if credits:
                self.model.credited(credits)
            else:
                self.model.invoiced(number, Bill(*facts, is_instalment=kind == "instalment"))

    @rule(dice=st.integers(0, 2**32))
    def something_happens(self, dice):
        """Hypothesis repeats its choices, and the faults lie in long chains of different steps.
        So it throws the dice, and the weights choose. Kestrel may refuse anything."""
        self.steps += 1
        self.random = Random(f"{self.run}/{self.steps}/{dice}")
        possible = {action: weight for action, weight in self.weights().items() if weight}
        [action] = self.random.choices(list(possible), list(possible.values()))
        self.counts[action.__name__] += 1
        note(f"{self.today} {self.customer}: {action.__name__}")
        try:
            action()
        except Refusal as refusal:
            note(f"  refused: {refusal}")
            self.counts["refused"] += 1

    def weights(self):
        unread = len(self.statements) - len(self.imported)
        return {
            self.time_passes: 6,
            self.bill_run: 5 + 6 * self.model.is_rebill_due,
            self.correct: 2,
            self.credit: 6 * bool(self.standing),
            self.end: 1,
            self.reopen: 3 * bool(self.endings),
            self.collect: 1 if self.customer == "C-4" else 10,
            self.refund: 1 + 8 * (self.model.debt < 0),
            self.cancel_file: bool(self.files),
            self.bank_carries_out: 8 * bool(self.files),
            self.bank_returns: 5 * bool(self.executed),
            self.customer_transfers: 3 * bool(self.standing),
            self.customer_presses_pay: (3 + 3 * self.has_returned) * bool(self.standing),
            self.checkout_ends: 8 * bool(self.checkouts),
            self.provider_takes_back: 2 * bool(self.paid_online),
            self.provider_pays_out: 2 * (self.model.at_the_provider > 1),
            self.import_statement: 4 * bool(unread) + bool(self.statements),
            self.remind: 8 if self.customer == "C-4" or self.has_returned else 2,
            self.allow_debits: bool(self.imported),
            self.agree_plan: 2 * bool(self.standing),
            self.end_plan: bool(self.plans),
            self.dispute: 2 * bool(self.standing),
            self.settle_dispute: 3 * bool(self.holds),
            self.goodwill: 2,
            self.write_off: 2,
            self.take_back: 2 * self.has_adjusted,
        }

    def one_of(self, *options):
        return self.random.choice(options)

    def recent(self, among):
        return self.random.choice(list(among)[-4:])

    def time_passes(self):
        self.now += timedelta(days=self.one_of(1, 15, 15, 31))
        self.clock.set(self.now.isoformat())

    def correct(self):
        fees = [{"from": "2023-01-01", "perDay": self.one_of("0.10", "1.00", "3.00")}]
        change = ConnectionChange.model_validate({"gridFees": fees})
        contracts.change_connection(ean_of(self.recent(CONTRACTS[self.customer])), change)

    def credit(self):
        billing.issue_credit_note(self.recent(self.standing), reason="Wrong", now=self.now)
        self.note_invoices()
        if self.one_of(True, False):
            self.bill_run()

    def end(self):
        id = f"CT-{self.recent(CONTRACTS[self.customer])}"
        if id not in self.endings:
            on = self.today - timedelta(days=self.one_of(0, 10, 40))
            self.endings[id] = contracts.end_contract(id, on=on, now=self.now)
        self.bill_run()

    def reopen(self):
        id = self.recent(self.endings)
        contracts.reopen_contract(id, now=self.now)
        credit_endings([self.endings.pop(id)], reason="Reopened", now=self.now)
        self.note_invoices()

    def collect(self):
        on = self.today + timedelta(days=self.one_of(1, 14, 14, 14, 45))
        self.files.append(operations.collect(on=on, now=self.now))

    def refund(self):
        details = {"on": self.today, "approved_by": "Staff", "now": self.now}
        self.files.append(operations.approve_refunds([self.customer], **details))

    def cancel_file(self):
        for id in self.orders_in(operations.cancel_batch(self.take(self.files))):
            del self.model.instructions[id]

    def take(self, among):
        among.remove(chosen := self.recent(among))
        return chosen

    def orders_in(self, batch):
        return [id for id in self.model.instructions if id.startswith(batch.pk)]

    def bank_carries_out(self):
        file = Sent(etree.fromstring(bytes(operations.mark_sent(self.take(self.files)).file)))
        sign = 1 if file.id.startswith("DD") else -1
        moves = list(zip(file.end_to_end_ids, map(Decimal, file.amounts), strict=True))
        self.counts["joint debits"] += sum(id not in self.model.instructions for id, _ in moves)
        self.executed += [(id, sign * amount) for id, amount in moves]
        self.bank_books([(sign * amount, id, {}) for id, amount in moves])

    def bank_returns(self):
        self.has_returned = True
        id, amount = self.take(self.executed)
        code = self.one_of(*["AM04"] * 5, "MD06", "MD06", "MD01")
        self.bank_books([(-amount, id, {"returned": code})])

    def customer_transfers(self):
        number = self.recent(self.model.bills)
        amount = self.one_of(abs(self.model.bills[number].total) or 1, self.one_of(*AMOUNTS))
        self.bank_books([(amount, "", {"text": number})])

    def customer_presses_pay(self):
        """By the link of any invoices, also of those that are paid or credited by now."""
        numbers = {self.recent(self.model.bills) for _ in range(self.one_of(1, 3))}
        token = queries.PayLink([item.pk for item in ledger.items_of(numbers)]).token
        details = {"provider": queries.chosen_provider(), "now": self.now}
        self.ask_the_provider()
        asked = queries.payable_by(token, today=self.today)
        payment = operations.start_payment(token, amount=asked.amount, **details)
        self.model.check_asked(payment.amount, payment.description.split(", "))
        self.counts["online payments checked"] += 1
        if payment.reference not in self.checkouts:
            self.checkouts.append(payment.reference)

    def checkout_ends(self):
        id, outcome = self.take(self.checkouts), self.one_of("paid", "paid", "paid", "expired")
        self.mollie.finish(self.mollie.payments[id], outcome, call=False)
        self.paid_online += [id] * (outcome == "paid")
        if self.one_of(True, True, False):
            self.ask_the_provider()

    def provider_takes_back(self):
        payment = self.mollie.payments[self.recent(self.paid_online)]
        whole = Decimal(payment["amount"]["value"])
        self.mollie.take_back(payment, self.one_of(whole, whole, min(whole, 20), 0), call=False)
        self.ask_the_provider()

    def ask_the_provider(self):
        for payment in OnlinePayment.objects.filter(status__in=["open", "paid"]):
            operations.check_payment(payment, now=self.now)
            if (known := self.mollie.payments[payment.reference])["status"] == "paid":
                back = Decimal(known.get("amountChargedBack", {"value": 0})["value"])
                self.model.heard(known["id"], Decimal(known["amount"]["value"]) - back)

    def provider_pays_out(self):
        amount, self.model.at_the_provider = self.model.at_the_provider, 0
        payout = entry(amount, on=str(self.today), text=f"Mollie 1234567.2603.{self.steps:02}")
        self.statements.append((statement(payout, opening=self.bank_balance), []))
        self.bank_balance += amount
        self.read_statement(len(self.statements) - 1)

    def bank_books(self, moves):
        day = str(self.today)
        entries = [entry(amount, on=day, end_to_end_id=id, **more) for amount, id, more in moves]
        self.statements.append((statement(*entries, opening=self.bank_balance), moves))
        self.bank_balance += sum(each.amount for each in entries)
        if self.one_of(True, True, False):
            self.read_statement(len(self.statements) - 1)

    def import_statement(self):
        """Out of order, or again."""
        every = range(len(self.statements))
        unread = [number for number in every if number not in self.imported]
        self.read_statement(self.one_of(*every, *unread * len(every)))

    def read_statement(self, number):
        xml, moves = self.statements[number]
        upload = Upload("statement.xml", BytesIO(xml.encode()))
        assert operations.import_statements(upload, now=self.now).unmatched == 0
        if number not in self.imported:
            self.imported.add(number)
            for amount, id, _ in moves:
                self.model.saw(amount, id)

    def remind(self):
        if self.one_of(True, False):
            self.time_passes()
        operations.send_reminder(self.customer, today=self.today)

    def allow_debits(self):
        operations.allow_debits(self.customer, today=self.today)

    def agree_plan(self):
        first = self.today + timedelta(days=30)
        terms = {"terms": self.one_of(1, 2, 4), "first_due_on": first, "today": self.today}
        invoice = self.one_of("", self.recent(self.standing))
        self.plans.append(plan := operations.agree_plan(self.customer, invoice=invoice, **terms))
        self.model.first_terms[plan.pk] = first
        for number in plan.items.values_list("entry__reference", flat=True):
            if number in self.standing:
                self.model.bills[number].plans.add(plan.pk)

    def end_plan(self):
        operations.end_plan(plan := self.take(self.plans), today=self.today)
        del self.model.first_terms[plan.pk]

    def dispute(self):
        number = self.recent(self.standing)
        hold = operations.place_hold(self.customer, invoice=number, reason="?", today=self.today)
        self.holds.append(hold)
        self.model.disputes.add(hold.pk)
        self.model.bills[number].disputes.add(hold.pk)

    def settle_dispute(self):
        operations.lift_hold(hold := self.take(self.holds), today=self.today)
        self.model.disputes.remove(hold.pk)

    def goodwill(self):
        amount = self.one_of(*AMOUNTS)
        operations.grant_goodwill(self.customer, amount=amount, reason="Sorry", today=self.today)
        self.model.charged -= amount
        self.has_adjusted = True

    def write_off(self):
        details = {"amount": self.one_of(None, *AMOUNTS), "reason": "Gone", "today": self.today}
        self.model.wrote_off(operations.write_off(self.customer, **details))
        self.has_adjusted = True

    def take_back(self):
        if found := ledger.reversible(self.customer):
            item = self.recent(found)
            details = {"entry": item.pk, "reason": "A slip", "today": self.today}
            amount = operations.reverse_adjustment(self.customer, **details)
            if item.entry.kind == "goodwill":
                self.model.charged += amount
            else:
                self.model.wrote_off(-amount)

    @invariant()
    def all_is_fair(self):
        items = ledger.open_items().values_list("entry__reference", "entry__kind", "open")
        self.model.check_balance(
            sum(amount for *_, amount in items),
            [number for number, kind, _ in items if kind == "invoice"],
        )
        orders = Order.objects.exclude(pk__in=self.seen_orders).order_by("pk")
        fields = "pk", "amount", "item__entry__reference", "batch__execute_on"
        for id, amount, number, day in orders.values_list(*fields):
            self.seen_orders.add(id)
            self.counts["refunds checked" if number is None else "debits checked"] += 1
            if number is None:
                self.model.check_refund(id, amount)
            else:
                self.model.check_debit(id, amount, number, day)
        reminders = Reminder.objects.filter(pk__gt=self.last_reminder).order_by("pk")
        if rows := list(reminders.values_list("pk", "item__entry__reference", "amount")):
            self.last_reminder = rows[-1][0]
            self.counts["reminders checked"] += 1
            self.model.check_reminder([row[1:] for row in rows], self.today)


@pytest.fixture
def play(api, bank, clock, mollie):
    monthly = {"invoicing": "monthly", "from_": "2026-01-01"}
    add_household(api, 1, **monthly)
    add_household(api, 2, customer={"id": "C-1"}, instalment="80.00")
    add_household(api, 3, **monthly)
    add_household(api, 4, customer={"mandateSignedOn": ...}, **monthly)
    for number in range(1, 5):
        send_days(api, "2026-01-01", "2026-08-01", ean=ean_of(number))
    drain(BOOKING)

    def play(steps, *, first_seed):
        counts = Counter()
        others = ["refused", "debits checked", "refunds checked", "reminders checked"]
        others += ["online payments checked", "joint debits"]
        options = settings(
            max_examples=2,
            stateful_step_count=40,
            derandomize=False,
            database=None,
            phases=[Phase.generate],
            report_multiple_bugs=False,
        )
        runs, done = count(first_seed * 1_000_000), 0
        while done < steps:
            run = next(runs)
            run_state_machine_as_test(
                seed(run)(partial(Money, clock, mollie, counts, run)), settings=options
            )
            done = counts.total() - sum(counts[name] for name in others)
        print(f"\nSeed {first_seed}: {done} steps. {dict(counts.most_common())}")
        return counts

    return play


def test_every_debit_refund_and_reminder_is_fair_whatever_came_before(play):
    counts = play(STEPS, first_seed=SEED)
    assert counts["debits checked"]
    assert counts["reminders checked"]
    assert counts["online payments checked"]
    assert counts["checkout_ends"]
    assert counts["joint debits"]


def test_the_bookkeeper_notices_a_debit_that_counts_only_for_its_own_invoice(play, monkeypatch):
    allocate = Position.allocate

    def forgetting_canceled_invoices(self):
        for debt in self.debts:
            debt.debits = [order for order in debt.debits if order.item_id == debt.item.pk]
        self.debits = [order for debt in self.debts for order in debt.debits]
        allocate(self)

    monkeypatch.setattr(Position, "allocate", forgetting_canceled_invoices)
    with pytest.raises(AssertionError, match="debited more than is owed"):
        play(800, first_seed=0)
