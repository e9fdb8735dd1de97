"""What waits for staff."""

from collections.abc import Iterator
from datetime import date

from django.db.models import QuerySet, Sum
from django.utils import timezone

from apps.billing.collection.models import BankLine, Batch, Debtor, Order, Plan
from apps.billing.collection.position import Position
from apps.billing.collection.sepa.reasons import REFUSED
from apps.billing.ledger.queries import open_items

from .items import all_debts, past_the_last_reminder, pending_orders
from .standing import holders, positions


def batches(kind: Batch.Kind) -> QuerySet[Batch]:
    return Batch.objects.filter(kind=kind).defer("file")


def unsent_batches() -> QuerySet[Batch]:
    return Batch.objects.filter(status=Batch.Status.READY).defer("file")


def outdated_orders(batch: Batch) -> QuerySet[Order]:
    """Those that would not go into a file that was made now."""
    orders = pending_orders().filter(batch=batch)
    found = positions(holders(orders), today=timezone.localdate(), debit_day=batch.execute_on)
    return orders.filter(pk__in=[order.pk for own in found for order in _outdated(own)])


def _outdated(own: Position) -> Iterator[Order]:
    if own.refund and (own.rebills_due or own.owed + own.written_off > 0):
        yield own.refund
    disputed = {order for debt in own.debts if debt.dispute for order in debt.at_bank}
    is_too_much = own.at_bank > own.owed
    for order in own.debits:
        has_mandate = own.mandate and own.mandate.pk == order.mandate_id
        if is_too_much or order in disputed or not has_mandate:
            yield order


def unmatched_lines() -> QuerySet[BankLine]:
    return BankLine.objects.filter(match=BankLine.Match.NONE)


def awaiting_refund() -> QuerySet[Debtor]:
    """Customers with credit that no debt, write-off or rebill has a claim on."""
    credited = open_items().filter(open__lt=0).values("customer")
    balances = open_items().filter(customer__in=credited).order_by().values("customer")
    ids = balances.annotate(sum=Sum("open")).filter(sum__lt=0).values_list("customer", flat=True)
    found = positions(ids, today=timezone.localdate())
    return Debtor.objects.filter(pk__in=[own.customer_id for own in found if own.refundable])


def awaiting_decision(today: date) -> QuerySet[Debtor]:
    """Customers who let the third reminder pass. Nothing more happens until a person acts."""
    return Debtor.objects.filter(pk__in=past_the_last_reminder(today).values("customer"))


def refused_debits(today: date) -> QuerySet[Debtor]:
    """Customers who still owe what they refused to have debited."""
    refused = Order.objects.filter(
        return_code__in=REFUSED, retry_allowed=False, customer__in=all_debts().values("customer")
    )
    found = positions(holders(refused), today=today)
    ids = [own.customer_id for own in found if any(due.debt.refusal for due in own.dues)]
    return Debtor.objects.filter(pk__in=ids)


def missed_plans(today: date) -> QuerySet[Plan]:
    plans = Plan.objects.filter(customer__in=all_debts().values("customer"))
    found = positions(holders(plans.filter(terms__due_on__lt=today)), today=today)
    return Plan.objects.filter(pk__in=[plan.pk for own in found for plan in own.missed])
