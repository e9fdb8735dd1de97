"""Paying credit back."""

from collections.abc import Collection
from datetime import date, datetime

from django.db.models import Sum
from django.utils import timezone

from apps.billing.collection.models import Batch, Order
from apps.billing.collection.queries.items import free_credits
from apps.billing.collection.sepa.reasons import ACCOUNT_GONE
from apps.contracts.models import Customer
from kestrel.core.refusals import Conflict

from .batches import bank_day, create_batch
from .netting import net_credit
from .turns import in_turn


class CannotRefund(Conflict):
    pass


@in_turn()
def approve_refunds(
    customer_ids: Collection[str], *, on: date, approved_by: str, now: datetime
) -> Batch:
    """One transfer each, of the credit that their debts leave over. All of them, or none."""
    today = timezone.localdate(now)
    day = bank_day(on, today=today)
    net_credit(customer_ids, on=today)
    credits = free_credits().filter(customer__in=customer_ids).order_by()
    amounts = dict(credits.values_list("customer").annotate(total=-Sum("open")))
    if lacking := sorted(set(customer_ids) - amounts.keys()):
        raise CannotRefund(
            f"Customer {lacking[0]} has no credit, or its refund has been approved already."
        )
    closed = set(
        Order.objects.filter(customer__in=customer_ids, return_code__in=ACCOUNT_GONE).values_list(
            "customer", "iban"
        )
    )
    orders = []
    for customer in Customer.objects.filter(pk__in=amounts).order_by("pk"):
        if not customer.iban or (customer.pk, customer.iban) in closed:
            raise CannotRefund(
                f"Customer {customer.pk} has no open bank account to pay into."
                " Enter one, or leave them out."
            )
        orders.append(Order(customer=customer, iban=customer.iban, amount=amounts[customer.pk]))
    return create_batch(Batch.Kind.REFUNDS, orders, on=day, now=now, approved_by=approved_by)
