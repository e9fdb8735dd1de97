"""Where one customer stands. Debits, refunds, reminders, pages and reports all ask this.

It is worked out from rows that `queries.positions` reads, and touches no database itself.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property

from django.conf import settings

from apps.billing.collection.models import Hold, Order, Plan, Reminder
from apps.billing.collection.sepa.reasons import REFUSED
from apps.billing.ledger.models import INVOICED, Item, Kind
from apps.contracts.models import Mandate
from kestrel.core.periods import DAY

ZERO = Decimal("0.00")
TIME_TO_PAY = 14 * DAY


def notice() -> timedelta:
    return timedelta(days=settings.KESTREL_DEBIT_NOTICE_DAYS)


def total(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, ZERO)


@dataclass(eq=False, kw_only=True)
class Arrangement:
    """A payment plan as it stands. `change` is what credit notes and rebills did to its debt."""

    plan: Plan
    change: Decimal
    noticed_on: date | None

    def unpaid_terms(self, left: Decimal) -> list[tuple[date, Decimal]]:
        """What was paid counts towards the earliest terms, and a change falls on the last."""
        *earlier, last = self.plan.terms.all()
        whole = max(self.plan.amount + self.change, left)
        paid, unpaid = whole - left, []
        for term in [*earlier, last]:
            amount = whole if term is last else min(term.amount, whole)
            if amount > paid:
                unpaid.append((term.due_on, amount - paid))
            whole, paid = whole - amount, max(paid - amount, ZERO)
        return unpaid


@dataclass(eq=False, kw_only=True)
class Debt:
    """An open item, with all that happened to it and to the invoices whose place it took.

    `noticed_on` and `reminded_on` are None while that notice has not gone out.
    """

    item: Item
    noticed_on: date | None = None
    awaits_rebill: bool = False
    # An online payment of it has been started, and its outcome is not known.
    is_being_paid: bool = False
    dispute: Hold | None = None
    arrangement: Arrangement | None = None
    lapsed_plan: Plan | None = None
    debits: list[Order] = field(default_factory=list)
    failures: list[Order] = field(default_factory=list)
    reminder: Reminder | None = None
    reminded_on: date | None = None
    # The parts of it that a debit at the bank will pay, and that the customer's credit covers.
    at_bank: dict[Order, Decimal] = field(default_factory=dict)
    set_off: dict[Item, Decimal] = field(default_factory=dict)

    @property
    def reference(self) -> str:
        return self.item.entry.reference

    @property
    def left(self) -> Decimal:
        return self.item.open - total(self.at_bank.values()) - total(self.set_off.values())

    @property
    def is_suspended(self) -> bool:
        return bool(self.dispute or self.awaits_rebill)

    @property
    def refusal(self) -> Order | None:
        """The debit that was refused, until staff allow another."""
        refused = (o for o in self.failures if o.return_code in REFUSED and not o.retry_allowed)
        return next(refused, None)

    @property
    def allowed_until(self) -> date:
        """The last day that a reminder gives, counted from when it really went out."""
        if not self.reminder:
            return date.min
        return max(self.reminder.pay_by, (self.reminded_on or date.min) + TIME_TO_PAY)


@dataclass(frozen=True, kw_only=True)
class Due:
    """What is still to be asked for of a debt, or of one term of it.

    `debit_on` is the first day for its debit, and None where it is not going to be debited.
    """

    debt: Debt
    amount: Decimal
    due_on: date
    debit_on: date | None
    by_debit: bool
    pay_by: date


@dataclass(kw_only=True)
class Position:
    customer_id: str
    today: date
    mandate: Mandate | None = None
    hold: Hold | None = None
    debts: list[Debt] = field(default_factory=list)
    credits: list[Item] = field(default_factory=list)
    debits: list[Order] = field(default_factory=list)
    refund: Order | None = None
    # Per debt and write-off.
    write_offs: dict[tuple[int, int], Decimal] = field(default_factory=dict)
    # The totals of the credited invoices whose days are still to be billed again.
    rebills_due: list[Decimal] = field(default_factory=list)
    # What each debit at the bank takes beyond the debts.
    surplus: dict[Order, Decimal] = field(default_factory=dict)

    def allocate(self) -> None:
        """Lays the debits at the bank over the debts, and then the credit over what remains."""
        self.surplus = {order: order.amount for order in self.debits}
        own = [(debt, order) for debt in self.debts for order in debt.debits]
        ranked = sorted(
            self.debts, key=lambda d: (d.is_suspended, d.item.entry.kind != Kind.REFUND)
        )
        for debt, order in own + [(debt, order) for debt in ranked for order in self.debits]:
            if amount := min(self.surplus[order], debt.left):
                debt.at_bank[order] = amount
                self.surplus[order] -= amount
        reserved = self.refunding
        for credit in self.credits:
            spare, reserved = max(-credit.open - reserved, ZERO), max(reserved + credit.open, ZERO)
            for debt in ranked:
                if not debt.dispute and (amount := min(spare, debt.left)):
                    debt.set_off[credit] = amount
                    spare -= amount

    @property
    def owed(self) -> Decimal:
        """The balance, once a refund at the bank has been paid. Negative when in credit."""
        items = [*(debt.item for debt in self.debts), *self.credits]
        return total(item.open for item in items) + self.refunding

    @property
    def at_bank(self) -> Decimal:
        return total(order.amount for order in self.debits)

    @property
    def refunding(self) -> Decimal:
        return self.refund.amount if self.refund else ZERO

    @property
    def in_plan(self) -> Decimal:
        return total(due.amount for due in self.dues if due.debt.arrangement)

    @property
    def disputed(self) -> Decimal:
        return total(debt.left for debt in self.debts if debt.dispute)

    @property
    def written_off(self) -> Decimal:
        return total(self.write_offs.values())

    @property
    def awaiting_rebill(self) -> Decimal:
        return total(self.rebills_due)

    @property
    def excess_at_bank(self) -> Decimal:
        """What the debits take beyond the debts, and beyond what a rebill is going to ask."""
        return max(total(self.surplus.values()) - max(self.awaiting_rebill, ZERO), ZERO)

    @property
    def spare_credit(self) -> Decimal:
        """What no debt needs. Nobody knows that while a rebill is due."""
        return ZERO if self.rebills_due else max(-self.owed, ZERO)

    @property
    def refundable(self) -> Decimal:
        return ZERO if self.refund else max(self.spare_credit - self.written_off, ZERO)

    @cached_property
    def dues(self) -> list[Due]:
        """The earliest first."""
        free = [debt for debt in self.debts if not debt.arrangement]
        dues = [self._due(debt, debt.left, debt.item.due_on) for debt in free if debt.left]
        for arrangement, debts in self.plans.items():
            dues += self._terms(arrangement, debts)
        return sorted((due for due in dues if not due.debt.is_suspended), key=lambda d: d.due_on)

    @property
    def plans(self) -> dict[Arrangement, list[Debt]]:
        plans: dict[Arrangement, list[Debt]] = {}
        for debt in self.debts:
            if debt.arrangement:
                plans.setdefault(debt.arrangement, []).append(debt)
        return plans

    def debits_on(self, day: date) -> dict[Debt, Decimal]:
        """What a collection on this day may take. A plan rests while a term is at the bank."""
        busy = {d.arrangement for d in self.debts if d.at_bank or d.is_being_paid} - {None}
        taken = {order.item_id for order in self.debits}
        taken |= {debt.item.pk for debt in self.debts if debt.is_being_paid}
        amounts: dict[Debt, Decimal] = {}
        for due in self.dues:
            is_free = due.debt.arrangement not in busy and due.debt.item.pk not in taken
            if is_free and due.debit_on and due.debit_on <= day:
                amounts[due.debt] = amounts.get(due.debt, ZERO) + due.amount
        return amounts

    @property
    def to_transfer(self) -> list[Due]:
        """What the customer is asked to pay themselves."""
        return [due for due in self.dues if not due.by_debit or due.debt.failures]

    def reopened_by(self, failed: Order) -> list[Due]:
        """With the other parts of its debit, if that is a joint one."""
        return [
            due
            for due in self.dues
            if any(order.end_to_end_id == failed.end_to_end_id for order in due.debt.failures)
        ]

    def payable(self, item_ids: Collection[int]) -> list[Due]:
        """What can be paid now of these debts. Of a plan, that is what is due or the next term."""
        dues = [due for due in self.dues if due.debt.item.pk in item_ids]
        first = min((due.due_on for due in dues if due.debt.arrangement), default=self.today)
        return [d for d in dues if not d.debt.arrangement or d.due_on <= max(first, self.today)]

    @property
    def overdue(self) -> list[Due]:
        """What may be reminded of. Whoever gave a mandate is not late until a debit has failed."""
        return [
            due
            for due in ([] if self.hold else self.dues)
            if due.due_on < self.today and not due.debt.arrangement
            if due.debt.failures or not self._is_under_mandate(due.debt)
        ]

    @property
    def past_the_last_reminder(self) -> list[Debt]:
        return [
            debt
            for debt in (due.debt for due in self.overdue)
            if debt.reminder and debt.reminder.level == Reminder.LAST_LEVEL
            if debt.reminded_on and debt.allowed_until < self.today
        ]

    @property
    def missed(self) -> dict[Plan, Decimal]:
        """How far each plan is behind. One that ran out counts until reminders have taken over."""
        behind: dict[Plan, Decimal] = {}
        for due in self.dues:
            plan = due.debt.arrangement.plan if due.debt.arrangement else due.debt.lapsed_plan
            if plan and due.due_on < self.today:
                behind[plan] = behind.get(plan, ZERO) + due.amount
        return behind

    def left_of(self, credit: Item) -> Decimal:
        return -credit.open - total(debt.set_off.get(credit, ZERO) for debt in self.debts)

    def can_debit(self, debt: Debt) -> bool:
        """Now or later."""
        if not self.mandate or not self._is_under_mandate(debt) or debt.refusal:
            return False
        account = self.mandate.pk, self.mandate.iban
        tries = sum((o.mandate_id, o.iban) == account for o in debt.failures if not o.retry_allowed)
        return bool(tries < settings.KESTREL_DEBIT_ATTEMPTS)

    def _is_under_mandate(self, debt: Debt) -> bool:
        return bool(self.mandate) and debt.item.entry.kind in INVOICED

    def _terms(self, arrangement: Arrangement, debts: Sequence[Debt]) -> Iterator[Due]:
        left = {debt: debt.left for debt in sorted(debts, key=lambda debt: debt.is_suspended)}
        for due_on, amount in arrangement.unpaid_terms(total(left.values())):
            for debt in left:
                if part := min(amount, left[debt]):
                    yield self._due(debt, part, due_on)
                    amount, left[debt] = amount - part, left[debt] - part

    def _due(self, debt: Debt, amount: Decimal, due_on: date) -> Due:
        plan, can_debit = debt.arrangement, self.can_debit(debt)
        notices = [debt.noticed_on]
        if plan:
            # The plan's mail is the notice of its terms, but not of what a rebill has added.
            notices = [plan.noticed_on, *(notices if plan.change > 0 else [])]
        # A reminder asks for a transfer, and a debit on top of that would be paid twice.
        allowed_until = date.min if plan else debt.allowed_until
        debit_on = None
        if can_debit and all(notices):
            debit_on = max(due_on, allowed_until + DAY, *(day + notice() for day in notices if day))
        asked = [order.told_on + TIME_TO_PAY for order in debt.failures if order.told_on]
        return Due(
            debt=debt,
            amount=amount,
            due_on=due_on,
            debit_on=debit_on,
            by_debit=can_debit and allowed_until < self.today,
            pay_by=max([due_on, allowed_until, *([] if can_debit else asked)]),
        )
