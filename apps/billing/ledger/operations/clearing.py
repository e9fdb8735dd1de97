"""Setting credits against debts. It changes no balance, only which items are still open."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain, product

from django.db import connection, transaction
from django.db.models import Max, Q, QuerySet

from apps.billing.ledger.models import Clearing, ClosedMonth, Item
from apps.billing.ledger.queries.clearings import Pair, standing

# As the day of a clearing: the first on which both items stood open in the books.
EARLIEST = date.min


@transaction.atomic(savepoint=False)
def clear(
    pairs: Sequence[tuple[int, int]], *, on: date, at_most: Mapping[Pair, Decimal] | None = None
) -> dict[Pair, Decimal]:
    """Clears as much as is open between each two items of one customer, pair after pair.

    Either may be the debt. Two debts or two credits clear nothing.
    """
    items = lock_items(chain.from_iterable(pairs))
    left = {pk: item.open for pk, item in items.items()}
    amounts = {}
    for pair in pairs:
        credit, debt = sorted(pair, key=left.__getitem__)
        most = (at_most or {}).get((debt, credit), left[debt])
        if (amount := min(left[debt], -left[credit], most)) > 0:
            left[debt] -= amount
            left[credit] += amount
            amounts[debt, credit] = amount
    _record(amounts, items, on)
    return amounts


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
    lock_items(item_ids)
    unclear(standing(Q(debt__in=item_ids) | Q(credit__in=item_ids)), on=on)


@transaction.atomic(savepoint=False)
def unclear(amounts: Mapping[Pair, Decimal], *, on: date) -> None:
    items = lock_items(chain.from_iterable(amounts))
    _record({pair: -amount for pair, amount in amounts.items()}, items, on)


def last_changed_on(item_id: int) -> date:
    clearings = Clearing.objects.filter(Q(debt=item_id) | Q(credit=item_id))
    day: date = clearings.aggregate(day=Max("cleared_on", default=EARLIEST))["day"]
    return day


def lock_items(item_ids: Iterable[int]) -> dict[int, Item]:
    items = Item.objects.select_for_update(of=["self"], no_key=True).select_related("entry")
    return {item.pk: item for item in items.filter(pk__in=set(item_ids)).order_by("pk")}


def _record(amounts: dict[Pair, Decimal], items: dict[int, Item], on: date) -> None:
    if not amounts:
        return
    changes: dict[int, Decimal] = defaultdict(Decimal)
    for (debt, credit), amount in amounts.items():
        changes[debt] -= amount
        changes[credit] += amount
    on = max(on, ClosedMonth.objects.aggregate(day=Max("ends_on", default=EARLIEST))["day"])
    since = _since(items, undoing=min(amounts.values()) < 0)
    Clearing.objects.bulk_create(
        Clearing(
            debt_id=debt,
            credit_id=credit,
            amount=amount,
            cleared_on=max(on, since[debt], since[credit]),
        )
        for (debt, credit), amount in amounts.items()
    )
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE ledger_item SET open = open + change"
            " FROM unnest(%s::bigint[], %s::numeric[]) AS changes (id, change) WHERE entry_id = id",
            [list(changes), list(changes.values())],
        )


def _since(items: dict[int, Item], *, undoing: bool) -> dict[int, date]:
    """The first day on which each can be cleared or opened, if every day's debts are to add up:
    not before it is in the books, nor before it last went the other way."""
    days = {pk: item.entry.booked_on for pk, item in items.items()}
    other_way = Clearing.objects.filter(Q(amount__gt=0) if undoing else Q(amount__lt=0))
    for side in ("debt", "credit"):
        earlier = other_way.filter(**{f"{side}__in": items}).values_list(side)
        for pk, day in earlier.annotate(Max("cleared_on")):
            days[pk] = max(days[pk], day)
    return days
