"""Setting credits against debts. It changes no balance, only which items are still open."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain, product

from django.db import connection, transaction
from django.db.models import Q, QuerySet, Sum

from apps.billing.ledger.models import Clearing, Item


@transaction.atomic(savepoint=False)
def clear(pairs: Sequence[tuple[int, int]], *, on: date) -> None:
    """Clears as much as is open between each two items of one customer, pair after pair.

    Either may be the debt. Two debts or two credits clear nothing.
    """
    items = _lock(chain.from_iterable(pairs))
    left = {pk: item.open for pk, item in items.items()}
    amounts = {}
    for pair in pairs:
        credit, debt = sorted(pair, key=left.__getitem__)
        if (amount := min(left[debt], -left[credit])) > 0:
            left[debt] -= amount
            left[credit] += amount
            amounts[debt, credit] = amount
    _record(amounts, items, on)


def net_credit(debts: QuerySet[Item], credits: QuerySet[Item], *, on: date) -> None:
    """Sets each customer's credits among these against their debts, the earliest due first."""
    credits = credits.filter(open__lt=0)
    debts = debts.filter(open__gt=0, customer__in=credits.values("customer"))
    sides: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, items in enumerate([debts, credits]):
        for customer_id, pk in items.order_by("due_on", "pk").values_list("customer", "pk"):
            sides[customer_id][side].append(pk)
    clear([pair for owed, held in sides.values() for pair in product(owed, held)], on=on)


@transaction.atomic(savepoint=False)
def undo_clearings(item_ids: Collection[int], *, on: date) -> None:
    """Opens these items in full again, and with them whatever they were set against."""
    standing = (
        Clearing.objects.filter(Q(debt__in=item_ids) | Q(credit__in=item_ids))
        .values_list("debt", "credit")
        .annotate(total=Sum("amount"))
        .exclude(total=0)
    )
    _lock(item_ids)
    amounts = {(debt, credit): -total for debt, credit, total in standing}
    _record(amounts, _lock(chain.from_iterable(amounts)), on)


def _lock(item_ids: Iterable[int]) -> dict[int, Item]:
    items = Item.objects.select_for_update(of=["self"], no_key=True).select_related("entry")
    return {item.pk: item for item in items.filter(pk__in=set(item_ids)).order_by("pk")}


def _record(amounts: dict[tuple[int, int], Decimal], items: dict[int, Item], on: date) -> None:
    if not amounts:
        return
    changes: dict[int, Decimal] = defaultdict(Decimal)
    for (debt, credit), amount in amounts.items():
        changes[debt] -= amount
        changes[credit] += amount
    Clearing.objects.bulk_create(
        Clearing(
            debt_id=debt,
            credit_id=credit,
            amount=amount,
            # Never before either is in the books, or the debt of an earlier day would not add up.
            cleared_on=max(on, items[debt].entry.booked_on, items[credit].entry.booked_on),
        )
        for (debt, credit), amount in amounts.items()
    )
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE ledger_item SET open = open + change"
            " FROM unnest(%s::bigint[], %s::numeric[]) AS changes (id, change) WHERE entry_id = id",
            [list(changes), list(changes.values())],
        )
