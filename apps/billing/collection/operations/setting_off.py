"""Bringing the open items in line with each customer's position."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date
from decimal import Decimal
from itertools import product

from django.db.models import Q
from django.utils import timezone

from apps.billing.collection.queries.standing import holders, positions
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Item, Kind
from apps.billing.ledger.queries import open_items

from .locking import locked


@locked()
def set_off(customer_ids: Collection[str] | None = None, *, on: date) -> None:
    """For these customers, or everybody: closes canceled invoices, sets credit against debts, and
    lets the credit that is left recover what was written off."""
    theirs = Q() if customer_ids is None else Q(customer__in=customer_ids)
    items = open_items().filter(theirs)
    ledger.close_canceled(items)
    ledger.restore_write_offs(items)
    claims = Item.objects.filter(theirs, entry__kind=Kind.WRITE_OFF).values("customer")
    debtors = items.filter(open__gt=0).values("customer")
    credits = items.filter(Q(customer__in=debtors) | Q(customer__in=claims), open__lt=0)
    found = list(positions(holders(credits), today=timezone.localdate()))
    by_day: dict[date, dict[tuple[int, int], Decimal]] = defaultdict(dict)
    for debt in (debt for own in found for debt in own.debts):
        for credit, amount in debt.set_off.items():
            # Money that has moved counts from its own day.
            has_moved = credit.entry.kind == Kind.PAYMENT or debt.item.entry.kind == Kind.REFUND
            by_day[ledger.EARLIEST if has_moved else on][debt.item.pk, credit.pk] = amount
    for day, amounts in by_day.items():
        ledger.clear(list(amounts), on=day, at_most=amounts)
    for own in found:
        if own.write_offs and own.spare_credit:
            pairs = product((debt for debt, _ in own.write_offs), (each.pk for each in own.credits))
            ledger.recover(list(pairs), on=on, at_most=own.spare_credit)
