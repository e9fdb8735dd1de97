"""How much falls due, and when."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import groupby

from django.conf import settings
from django.db.models import Exists, OuterRef, Prefetch, QuerySet

from apps.billing.collection.models import Plan
from apps.billing.collection.sepa.calendar import business_day_from
from apps.billing.ledger.models import Item
from apps.billing.ledger.queries import open_items
from apps.billing.queries.mandates import valid_mandates

from .items import (
    debitable,
    free_credits,
    free_debts,
    pending_orders,
    plans_in_force,
)


@dataclass(frozen=True)
class NextPayment:
    """`due_on` lies in the past when the customer is late."""

    due_on: date
    amount: Decimal
    by_debit: bool


def notice() -> timedelta:
    return timedelta(days=settings.KESTREL_DEBIT_NOTICE_DAYS)


def due_debits(day: date, *, today: date) -> Iterator[tuple[Item, Decimal]]:
    """What a collection on this day may take, and how much of each."""
    items, plans = debitable(day), plans_in_force(today)
    # While one term is at the bank, its invoice cannot be in a second collection.
    resting = plans.filter(~Exists(pending_orders().filter(item__plans=OuterRef("pk"))))
    for plan in _with_items(resting.filter(agreed_on__lte=day - notice()), items):
        yield from _by_item(plan, day)
    unplanned = items.filter(~Exists(plans.filter(items=OuterRef("pk"))))
    due = unplanned.filter(due_on__lte=day, entry__dated_on__lte=day - notice())
    # A reminder asks for a transfer, and a debit on top of that would be paid twice.
    due = due.exclude(reminders__pay_by__gte=day)
    yield from ((item, item.open) for item in due[: settings.KESTREL_DEBITS_PER_FILE])


def unpaid_terms(plan: Plan) -> list[tuple[date, Decimal]]:
    """Whatever was paid counts towards the earliest terms."""
    left = sum((item.open for item in plan.items.all()), Decimal(0))
    terms = []
    for term in reversed(plan.terms.all()):
        if amount := min(term.amount, left):
            terms.append((term.due_on, amount))
            left -= amount
    return terms[::-1]


def next_payment(customer_id: str, *, today: date) -> NextPayment | None:
    """The debit that is at the bank, or else what falls due first once credit is taken off."""
    debits = pending_orders().filter(customer=customer_id, item__isnull=False)
    if dues := sorted(debits.values_list("batch__execute_on", "amount")):
        return NextPayment(*next(_per_day(dues)), by_debit=True)
    debts = free_debts().filter(customer=customer_id)
    plans = plans_in_force(today).filter(customer=customer_id)
    dues = [term for plan in _with_items(plans, debts) for term in unpaid_terms(plan)]
    dues += debts.exclude(plans__in=plans).values_list("due_on", "open")
    owed = sum((item.open for item in free_credits().filter(customer=customer_id)), Decimal(0))
    for due_on, amount in _per_day(sorted(dues)):
        if (owed := owed + amount) > 0:
            by_debit = valid_mandates(today).filter(customer=customer_id).exists()
            return NextPayment(business_day_from(due_on) if by_debit else due_on, owed, by_debit)
    return None


def open_debts(customer_id: str) -> QuerySet[Item]:
    """Each has `entry.reference`, `due_on`, `amount`, and what is still `open` of that."""
    return open_items().filter(customer=customer_id, open__gt=0)


def _with_items(plans: QuerySet[Plan], items: QuerySet[Item]) -> QuerySet[Plan]:
    return plans.prefetch_related("terms", Prefetch("items", items))


def _by_item(plan: Plan, day: date) -> Iterator[tuple[Item, Decimal]]:
    due = sum((amount for due_on, amount in unpaid_terms(plan) if due_on <= day), Decimal(0))
    for item in plan.items.all():
        if amount := min(item.open, due):
            yield item, amount
            due -= amount


def _per_day(dues: list[tuple[date, Decimal]]) -> Iterator[tuple[date, Decimal]]:
    for day, group in groupby(dues, key=lambda due: due[0]):
        yield day, sum((amount for _, amount in group), Decimal(0))
