"""One customer's money on the back of an envelope. It imports nothing of Kestrel's.

It is told what was invoiced, what staff did and what imported statements showed, and says whether
a debit, a refund or a reminder is fair by that.
"""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

ZERO = Decimal(0)


@dataclass
class Bill:
    contract: str
    starts_on: date
    ends_on: date
    total: Decimal
    is_instalment: bool
    is_canceled: bool = False
    is_replaced: bool = False
    disputes: set = field(default_factory=set)
    plans: set = field(default_factory=set)

    def is_billed_again_by(self, other):
        return (
            self.is_canceled
            and not (self.is_replaced or self.is_instalment or other.is_instalment)
            and self.contract == other.contract
            and max(self.starts_on, other.starts_on) < min(self.ends_on, other.ends_on)
        )


@dataclass
class Instruction:
    """A debit when positive, a refund when negative."""

    amount: Decimal
    is_paid: bool = False
    is_returned: bool = False


class Bookkeeper:
    def __init__(self):
        self.bills, self.instructions = {}, {}
        self.disputes, self.first_terms = set(), {}
        self.charged = self.transferred = self.on_statements = ZERO
        self.online, self.at_the_provider = {}, ZERO
        self.is_rebill_due = False
        # Money that comes in may recover a write-off, so what stands of them lies between these.
        self.least_forgiven = self.most_forgiven = ZERO

    def invoiced(self, number, bill):
        for old in self.bills.values():
            if old.is_billed_again_by(bill):
                old.is_replaced = True
                bill.disputes |= old.disputes
                bill.plans |= old.plans
        self.bills[number] = bill
        self.charged += bill.total

    def credited(self, number):
        bill = self.bills[number]
        bill.is_canceled = True
        self.charged -= bill.total
        self.is_rebill_due |= not bill.is_instalment
        self.least_forgiven = max(self.least_forgiven - abs(bill.total), ZERO)

    def wrote_off(self, amount):
        self.least_forgiven = max(self.least_forgiven + amount, ZERO)
        self.most_forgiven += amount

    def saw(self, amount, instruction_id):
        """An entry of a statement, the first time that it is imported."""
        self.on_statements += amount
        self.least_forgiven = max(self.least_forgiven - max(amount, ZERO), ZERO)
        if not instruction_id:
            self.transferred += amount
            return
        # The ids of a joint debit's parts start with its own.
        parts = [each for id, each in self.instructions.items() if id.startswith(instruction_id)]
        whole = sum(each.amount for each in parts)
        assert abs(amount) == abs(whole), "the bank was told another amount"
        for each in parts:
            each.is_paid |= amount == whole
            each.is_returned |= amount != whole

    def heard(self, payment_id, kept):
        """What the provider has kept of a payment, each time that it is asked."""
        change, self.online[payment_id] = kept - self.online.get(payment_id, ZERO), kept
        self.at_the_provider += change
        self.saw(change, "")

    @property
    def debt(self):
        """All that was charged less all that was paid. A refund counts from its approval."""
        moved = [
            each.amount
            for each in self.instructions.values()
            if not each.is_returned and (each.is_paid or each.amount < 0)
        ]
        return self.charged - self.transferred - sum(moved)

    @property
    def unasked(self):
        """What is owed and not at the bank."""
        waiting = [i for i in self.instructions.values() if not (i.is_paid or i.is_returned)]
        return self.debt - self.least_forgiven - sum(max(each.amount, 0) for each in waiting)

    def check_balance(self, balance, open_numbers):
        self.least_forgiven = min(self.least_forgiven, max(self.debt, ZERO))
        forgiven = self.charged - self.on_statements - balance
        assert self.least_forgiven <= forgiven <= self.most_forgiven, "the balance is off"
        canceled = {number for number, bill in self.bills.items() if bill.is_canceled}
        assert not canceled & set(open_numbers), "a canceled invoice is open"

    def check_debit(self, id, amount, number, day):
        assert amount <= self.unasked, "debited more than is owed"
        self._check_free(number, day)
        self.instructions[id] = Instruction(amount)

    def check_asked(self, amount, numbers):
        assert amount <= self.unasked, "asked online for what is paid or at the bank"
        for number in numbers:
            self._check_free(number, date.max)

    def check_refund(self, id, amount):
        assert amount <= -self.debt, "refunded what was not paid"
        assert not self.is_rebill_due, "refunded while a rebill is due"
        self.instructions[id] = Instruction(-amount)

    def check_reminder(self, amounts, day):
        assert sum(amount for _, amount in amounts) <= self.unasked, (
            "reminded of what is paid or at the bank"
        )
        for number, _ in amounts:
            self._check_free(number, day)

    def _check_free(self, number, day):
        if bill := self.bills.get(number):
            terms = [self.first_terms[plan] for plan in bill.plans if plan in self.first_terms]
            assert not bill.is_canceled, "asked for a canceled invoice"
            assert not bill.disputes & self.disputes, "asked for a disputed invoice"
            assert min(terms, default=day) <= day, "asked for a term that is not due"
