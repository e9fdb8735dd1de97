"""How much falls due, and when."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from apps.billing.collection.models import Plan
from apps.billing.collection.position import Position, notice, total
from apps.billing.collection.sepa.calendar import business_day_from
from apps.billing.ledger.models import Item
from apps.billing.queries.mandates import valid_mandates

from .items import all_debts, pending_orders, plans_in_force
from .standing import holders, position, positions

__all__ = [
    "NextPayment",
    "collectable",
    "due_debits",
    "next_payment",
    "next_payment_of",
    "notice",
    "open_debts",
    "unpaid_terms",
]


@dataclass(frozen=True)
class NextPayment:
    """`due_on` lies in the past when the customer is late."""

    due_on: date
    amount: Decimal
    by_debit: bool


def collectable(day: date, *, today: date) -> QuerySet[Item]:
    """All debts that a collection on this day could take, and some that it will not."""
    planned = plans_in_force(today).values("customer")
    debts = all_debts().filter(
        ~Exists(pending_orders().filter(item=OuterRef("pk"))),
        customer__in=valid_mandates(day).values("customer"),
    )
    return debts.filter(due_on__lte=day) | debts.filter(customer__in=planned)


def due_debits(day: date, *, today: date) -> Iterator[tuple[Item, Decimal]]:
    """What a collection on this day may take, and how much of each."""
    for own in positions(holders(collectable(day, today=today)), today=today, debit_day=day):
        yield from ((debt.item, amount) for debt, amount in own.debits_on(day).items())


def unpaid_terms(plan: Plan) -> list[tuple[date, Decimal]]:
    """Whatever was paid, or is at the bank, counts towards the earliest terms."""
    today = min(timezone.localdate(), plan.agreed_on)
    for arrangement, debts in position(plan.customer_id, today=today).plans.items():
        if arrangement.plan == plan:
            return arrangement.unpaid_terms(total(debt.left for debt in debts))
    return []


def next_payment(customer_id: str, *, today: date) -> NextPayment | None:
    return next_payment_of(position(customer_id, today=today))


def next_payment_of(own: Position) -> NextPayment | None:
    """The debit that is at the bank, or else what is to be paid first once credit is taken off."""
    payments = [(order.batch.execute_on, True, order.amount) for order in own.debits] or [
        (business_day_from(due.debit_on or due.due_on), True, due.amount)
        if due.by_debit
        else (due.pay_by, False, due.amount)
        for due in own.dues
    ]
    if not payments:
        return None
    day, by_debit, _ = min(payments)
    return NextPayment(
        day, total(each[2] for each in payments if each[:2] == (day, by_debit)), by_debit
    )


def open_debts(customer_id: str) -> QuerySet[Item]:
    """Each has `entry.reference`, `due_on`, `amount`, and what is still `open` of that."""
    return all_debts().filter(customer=customer_id)
