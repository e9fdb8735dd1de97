"""What customers owe. An amount is positive when the customer owes it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery, Sum, Window
from django.db.models.functions import Coalesce

from apps.billing.ledger.models import Item, Kind

ZERO = Decimal("0.00")


@dataclass(frozen=True)
class StatementLine:
    dated_on: date
    kind: Kind
    reference: str
    description: str
    amount: Decimal
    open: Decimal
    balance: Decimal
    id: int = 0


def open_items() -> QuerySet[Item]:
    """Everybody's unpaid debts and unused credits, the earliest due first."""
    return Item.objects.exclude(open=0).select_related("entry").order_by("due_on", "pk")


def balance(customer_id: str) -> Decimal:
    return balances([customer_id])[customer_id]


def balances(customer_ids: Collection[str]) -> dict[str, Decimal]:
    items = open_items().filter(customer__in=customer_ids).order_by()
    totals = items.values_list("customer").annotate(Sum("open"))
    return dict.fromkeys(customer_ids, ZERO) | dict(totals)


def balance_annotation(customer: str = "pk") -> Coalesce:
    """For a list of rows whose field of this name holds a customer."""
    items = open_items().filter(customer=OuterRef(customer)).order_by()
    total = items.values("customer").annotate(total=Sum("open")).values("total")
    return Coalesce(Subquery(total), ZERO)


def statement(customer_id: str) -> list[StatementLine]:
    """Every invoice and payment, oldest first, each with the balance after it."""
    return statement_lines(statement_items(customer_id).reverse())


def statement_items(customer_id: str) -> QuerySet[Item]:
    """Newest first, to take a page of for `statement_lines`."""
    so_far = Window(Sum("amount"), order_by=["entry__dated_on", "pk"])
    items = Item.objects.filter(customer=customer_id).select_related("entry")
    return items.annotate(balance=so_far).order_by("-entry__dated_on", "-pk")


def statement_lines(items: Iterable[Any]) -> list[StatementLine]:
    return [
        StatementLine(
            dated_on=item.entry.dated_on,
            kind=Kind(item.entry.kind),
            reference=item.entry.reference,
            description=item.entry.description,
            amount=item.amount,
            open=item.open,
            balance=item.balance,
            id=item.pk,
        )
        for item in items
    ]
