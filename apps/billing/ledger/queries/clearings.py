"""What stands set against what, once the clearings that were undone are taken off."""

from collections.abc import Collection
from decimal import Decimal

from django.db.models import Q, Sum

from apps.billing.ledger.models import Cancellation, Clearing, Item, Kind

# A debt and a credit.
Pair = tuple[int, int]

# A write-off that is taken back is set against an entry of its own kind.
WRITTEN_OFF = Q(credit__entry__kind=Kind.WRITE_OFF) & ~Q(debt__entry__kind=Kind.WRITE_OFF)


def standing(where: Q) -> dict[Pair, Decimal]:
    totals = Clearing.objects.filter(where).values_list("debt", "credit")
    rows = totals.annotate(total=Sum("amount")).exclude(total=0).order_by("debt", "credit")
    return {(debt, credit): total for debt, credit, total in rows}


def written_off(where: Q) -> dict[Pair, Decimal]:
    """Each debt with its write-off, and how much of that still stands."""
    return standing(WRITTEN_OFF & where)


def reversible(customer_id: str) -> dict[Item, Decimal]:
    """The customer's goodwill and write-offs, each with what has not been taken back of it."""
    kinds = [Kind.GOODWILL, Kind.WRITE_OFF]
    items = Item.objects.filter(customer=customer_id, entry__kind__in=kinds, amount__lt=0)
    taken_back = Q(clears__debt__entry__kind__in=kinds)
    found = items.annotate(back=Sum("clears__amount", filter=taken_back, default=0))
    left = {item: -item.amount - item.back for item in found.select_related("entry").order_by("pk")}
    return {item: amount for item, amount in left.items() if amount}


def latest_rebills(item_ids: Collection[int]) -> dict[int, int]:
    """For those that were canceled and billed again, the invoice that now stands in their place."""
    replaced = Cancellation.objects.filter(pk__in=item_ids, rebill__isnull=False)
    rebills: dict[int, int] = dict(replaced.values_list("pk", "rebill"))
    later = latest_rebills(rebills.values()) if rebills else {}
    return {pk: later.get(rebill, rebill) for pk, rebill in rebills.items()}
