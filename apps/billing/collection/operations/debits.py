"""Collecting what is due by SEPA direct debit."""

from collections.abc import Iterator
from datetime import date, datetime
from itertools import chain, groupby, islice
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from apps.billing.collection.models import Batch, Order
from apps.billing.collection.position import Due, Position
from apps.billing.collection.queries.due import collectable
from apps.billing.collection.queries.items import all_debts, invoice_of, pending_orders
from apps.billing.collection.queries.payments import as_the_bank_has
from apps.billing.collection.queries.standing import AT_ONCE, holders, position, positions
from apps.billing.collection.queries.unusual import unusual
from apps.billing.ledger.models import INVOICED
from apps.contracts import queries as contracts
from apps.contracts.models import Customer
from kestrel.core.refusals import Conflict

from .batches import bank_day, create_batch
from .locking import locked
from .setting_off import set_off


class NothingToCollect(Conflict):
    pass


class NothingStopped(Conflict):
    pass


class Proposal(NamedTuple):
    day: date
    orders: list[Order]

    @property
    def debits(self) -> int:
        return len(as_the_bank_has(self.orders))


def proposed_debits(*, on: date, today: date, leave_unusual: bool = False) -> Proposal:
    """What `collect` would take, unsaved, with the unusual debits first."""
    day = bank_day(on, today=today)
    wanted = (order for order in _debits(day, today) if not (leave_unusual and order.unusual))
    by_customer = (as_the_bank_has(own) for _, own in groupby(wanted, lambda o: o.customer_id))
    debits = islice(chain.from_iterable(by_customer), settings.KESTREL_DEBITS_PER_FILE)
    orders = list(chain.from_iterable(debits))
    if not orders:
        why = " ".join(_why_not(day, today)) or "No invoice is open, other than in a dispute."
        raise NothingToCollect(f"There is nothing to collect on {day}. {why}")
    orders.sort(
        key=lambda order: (not order.unusual, order.item and order.item.due_on, order.item_id)
    )
    return Proposal(day, orders)


@locked()
def collect(*, on: date, now: datetime, leave_unusual: bool = False) -> Batch:
    """One debit for each invoice that is due by that day, less the customer's credit and what is
    at the bank already."""
    today = timezone.localdate(now)
    set_off(on=today)
    day, orders = proposed_debits(on=on, today=today, leave_unusual=leave_unusual)
    customers = Customer.objects.in_bulk({order.customer_id for order in orders})
    for order in orders:
        order.customer = customers[order.customer_id]
    return create_batch(Batch.Kind.COLLECTION, orders, on=day, now=now)


@locked()
def allow_debits(customer_id: str, *, invoice: str = "", today: date) -> int:
    """Lets collections take again what was refused, or failed too often. Returns how many debts."""
    own = position(contracts.customer(customer_id).pk, today=today)
    only = invoice_of(customer_id, invoice) if invoice else None
    debts = [
        debt
        for debt in own.debts
        if debt.failures and not own.can_debit(debt) and only in (None, debt.item)
    ]
    if not debts:
        raise NothingStopped(f"No debit of customer {customer_id} waits for leave to try again.")
    if not own.mandate:
        raise NothingStopped(f"Customer {customer_id} has no mandate. They must give a new one.")
    failed = [order.pk for debt in debts for order in debt.failures]
    Order.objects.filter(pk__in=failed).update(retry_allowed=True)
    return len(debts)


def _debits(day: date, today: date) -> Iterator[Order]:
    found = positions(holders(collectable(day, today=today)), today=today, debit_day=day)
    while some := list(islice(found, AT_ONCE)):
        debits = {own.customer_id: own.debits_on(day) for own in some}
        odd = unusual({pk: list(amounts.values()) for pk, amounts in debits.items()})
        yield from (
            Order(
                customer_id=own.customer_id,
                item=debt.item,
                mandate=own.mandate,
                iban=own.mandate.iban,
                amount=amount,
                unusual=odd.get(own.customer_id, ""),
            )
            for own in some
            if own.mandate
            for debt, amount in debits[own.customer_id].items()
        )


def _why_not(day: date, today: date) -> Iterator[str]:
    """An example of each cause, among the first few hundred open invoices."""
    if order := pending_orders().exclude(item=None).first():
        yield f"Some invoices are in a collection already, such as {order.batch_id}."
    debts = all_debts().filter(entry__kind__in=INVOICED).exclude(orders__in=pending_orders())
    ids = dict.fromkeys(debts.values_list("customer", flat=True)[:500])
    examples: dict[str, str] = {}
    for own in positions(ids, today=today, debit_day=day):
        for due in own.dues:
            if cause := _cause(due, own, day):
                examples.setdefault(cause, cause.format(due.debt.item, due.debit_on))
    yield from examples.values()


def _cause(due: Due, own: Position, day: date) -> str | None:
    if due.debit_on and due.debit_on > day:
        return "{0} is due, with enough notice, on {1}."
    if due.debt.is_being_paid:
        return "{0} is being paid online."
    if due.debit_on:
        return "{0} is an unusual debit." if due.debt in own.debits_on(day) else None
    if own.can_debit(due.debt):
        return "{0} waits for its notice, which is among the letters to post."
    if own.mandate and due.debt.refusal:
        return "The debit of {0} was refused, and waits for staff to allow another."
    return (
        "{0} is open, but its customer's mandate is missing, has ended or lapsed after "
        "36 months unused, or its debit came back too often."
    )
