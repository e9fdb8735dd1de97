"""Debits that a person should look at before they go to the bank."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal

from django.conf import settings
from django.db.models import Count, Q, QuerySet, Sum

from apps.billing.collection.models import Batch, Debtor, Order
from apps.billing.collection.position import ZERO, total
from apps.billing.collection.sepa.calendar import business_day_from, first_day_to_ask
from apps.contracts.models import Contract
from kestrel.core import notation

from .due import collectable
from .standing import positions

# How many times the largest debit that they paid before, and how many invoices per contract.
USUAL = 3


def unusual(debits: Mapping[str, Sequence[Decimal]]) -> dict[str, str]:
    """Why, for each customer whose debits in one collection stand out."""
    large = {pk: sum_ for pk, each in debits.items() if (sum_ := total(each)) >= _limit()}
    many = [pk for pk, each in debits.items() if len(each) > USUAL]
    paid = Order.objects.filter(customer__in=large, status=Order.Status.PAID).exclude(item=None)
    largest: dict[str, Decimal] = {}
    for pk, _, amount in paid.values_list("customer", "batch").annotate(Sum("amount")):
        largest[pk] = max(amount, largest.get(pk, ZERO))
    contracts = Counter(
        Contract.objects.filter(customer__in=many).values_list("customer", flat=True)
    )
    why = {
        pk: f"{len(debits[pk])} invoices at once, {notation.euros(total(debits[pk]))} in all"
        for pk in many
        if len(debits[pk]) > USUAL * max(contracts[pk], 1)
    }
    for pk, amount in large.items():
        if pk not in why and amount > USUAL * largest.get(pk, ZERO):
            before = f"at most {notation.euros(largest[pk])}" if pk in largest else "no debit"
            why[pk] = f"{notation.euros(amount)} in all, after {before} before"
    return why


def unusual_in(batch: Batch) -> dict[str, str]:
    return dict(batch.orders.exclude(unusual="").order_by("pk").values_list("customer", "unusual"))


def awaiting_review(today: date) -> QuerySet[Debtor]:
    """Those whom a scheduled collection leaves out."""
    day = business_day_from(first_day_to_ask(today))
    debts = collectable(day, today=today).order_by().values("customer")
    sums = debts.annotate(sum=Sum("open"), count=Count("pk"))
    ids = sums.filter(Q(sum__gte=_limit()) | Q(count__gt=USUAL)).values_list("customer", flat=True)
    found = positions(ids, today=today, debit_day=day)
    debits = {own.customer_id: list(own.debits_on(day).values()) for own in found}
    return Debtor.objects.filter(pk__in=list(unusual(debits)))


def _limit() -> int:
    return int(settings.KESTREL_UNUSUAL_DEBIT)
