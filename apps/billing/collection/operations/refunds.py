"""Paying credit back."""

from collections.abc import Collection
from datetime import date, datetime

from django.utils import timezone

from apps.billing.collection.models import Batch, Order
from apps.billing.collection.position import Position
from apps.billing.collection.queries.standing import positions
from apps.billing.collection.sepa.reasons import ACCOUNT_GONE
from apps.contracts.models import Customer
from kestrel.core.refusals import Conflict

from .batches import bank_day, create_batch
from .locking import locked
from .setting_off import set_off


class CannotRefund(Conflict):
    pass


@locked()
def approve_refunds(
    customer_ids: Collection[str], *, on: date, approved_by: str, now: datetime
) -> Batch:
    """One transfer each, of the credit that nothing has a claim on. All of them, or none."""
    today = timezone.localdate(now)
    day = bank_day(on, today=today)
    set_off(customer_ids, on=today)
    orders = proposed_refunds(customer_ids, today=today)
    return create_batch(Batch.Kind.REFUNDS, orders, on=day, now=now, approved_by=approved_by)


def proposed_refunds(customer_ids: Collection[str], *, today: date) -> list[Order]:
    """What `approve_refunds` would pay, unsaved."""
    customers = Customer.objects.in_bulk(customer_ids)
    gone = Order.objects.filter(customer__in=customer_ids, return_code__in=ACCOUNT_GONE)
    closed = set(gone.values_list("customer", "iban"))
    orders = []
    for own in positions(sorted(set(customer_ids)), today=today):
        if not own.refundable:
            raise CannotRefund(f"Customer {own.customer_id} {_why_not(own)}.")
        customer = customers[own.customer_id]
        if not customer.iban or (customer.pk, customer.iban) in closed:
            raise CannotRefund(
                f"Customer {customer.pk} has no open bank account to pay into."
                " Enter one, or leave them out."
            )
        orders.append(Order(customer=customer, iban=customer.iban, amount=own.refundable))
    return orders


def _why_not(own: Position) -> str:
    if own.refund:
        return f"has a refund that is approved already, in {own.refund.batch_id}"
    if own.owed > 0:
        return f"has no credit, but owes {own.owed}"
    if own.rebills_due:
        return "has a credited invoice that is still to be billed again"
    return "has no credit"
