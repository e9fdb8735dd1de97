"""Money that has moved, or is about to, where it should not. The runbooks have each repair."""

from collections.abc import Iterator

from django.db.models import Q
from django.utils import timezone

from apps.billing.collection.models import Order
from apps.billing.collection.position import total
from apps.billing.ledger.models import Cancellation, Item, Kind

from .items import pending_orders
from .standing import holders, positions


def audit_positions() -> Iterator[str]:
    """Call it in one snapshot."""
    yield from _more_at_the_bank()
    yield from _canceled_and_open()
    yield from _refunded_write_offs()


def _more_at_the_bank() -> Iterator[str]:
    for own in positions(holders(pending_orders().exclude(item=None)), today=timezone.localdate()):
        if own.excess_at_bank:
            yield (
                f"Customer {own.customer_id} has {own.excess_at_bank} more at the bank than is"
                f" owed, in the debits {', '.join(order.pk for order in own.debits)}."
            )


def _canceled_and_open() -> Iterator[str]:
    reopened = Cancellation.objects.exclude(invoice__open=0).order_by("pk")
    for invoice in (each.invoice for each in reopened.select_related("invoice__entry")):
        yield (
            f"{invoice} of customer {invoice.customer_id} is canceled, but {invoice.open} of it"
            " is open."
        )


def _refunded_write_offs() -> Iterator[str]:
    """Refunds that were paid, or are going to be, while an earlier write-off stood."""
    given_up = Item.objects.filter(entry__kind=Kind.WRITE_OFF).values("customer")
    standing = Q(status=Order.Status.PENDING) | Q(status=Order.Status.PAID)
    refunds = Order.objects.filter(standing, item=None, customer__in=given_up).order_by("pk")
    found = {
        own.customer_id: own for own in positions(holders(refunds), today=timezone.localdate())
    }
    for refund in refunds:
        earlier = total(
            amount
            for (_, write_off), amount in found[refund.customer_id].write_offs.items()
            if refund.paid_by_id is None or write_off < refund.paid_by_id
        )
        if earlier:
            yield (
                f"Refund {refund} pays {refund.amount} to customer {refund.customer_id}, of whose"
                f" debt {earlier} had been written off."
            )
