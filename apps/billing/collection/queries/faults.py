"""Money that moves where it should not. docs/how-to/bookkeeper.md has each repair."""

from collections.abc import Iterator
from decimal import Decimal

from django.db.models import Q
from django.utils import timezone

from apps.billing.collection.models import Batch, Order
from apps.billing.collection.position import ZERO, Position, total
from apps.billing.ledger.models import Cancellation, Item, Kind
from apps.billing.ledger.queries import latest_rebills

from .items import pending_orders
from .standing import holders, positions


def audit_positions() -> Iterator[str]:
    """Call it in one snapshot."""
    yield from _more_at_the_bank()
    yield from _canceled_and_open()
    yield from _refunded_write_offs()


def _more_at_the_bank() -> Iterator[str]:
    for own in positions(holders(pending_orders().exclude(item=None)), today=timezone.localdate()):
        excess = own.excess_at_bank + _collected_before(own)
        if excess and excess > _transferred_since(own):
            yield (
                f"Customer {own.customer_id} has {excess} more at the bank than is"
                f" owed, in the debits {', '.join(order.pk for order in own.debits)}."
            )


def _collected_before(own: Position) -> Decimal:
    """What a canceled invoice's debit left as credit, while its rebill is at the bank as well."""
    if not own.credits or own.at_bank <= own.owed:
        return ZERO
    paid = Order.objects.filter(paid_by__in=own.credits, item__cancellation__isnull=False)
    credits = dict(paid.values_list("item", "paid_by__open"))
    debited = {debt.item.pk for debt in own.debts if debt.debits}
    return total(-credits[old] for old, new in latest_rebills(credits).items() if new in debited)


def _transferred_since(own: Position) -> Decimal:
    """A transfer that crosses a debit is nobody's fault, once the file has gone to the bank."""
    if any(order.batch.status != Batch.Status.SENT for order in own.debits):
        return ZERO
    made = min(order.batch.created_at for order in own.debits)
    debits = Order.objects.filter(customer=own.customer_id, paid_by__isnull=False)
    transfers = Item.objects.filter(
        Q(entry__created_at__gte=made) | Q(entry__dated_on__gt=timezone.localdate(made)),
        customer=own.customer_id,
        entry__kind=Kind.PAYMENT,
    ).exclude(pk__in=debits.values("paid_by"))
    return total(-item.amount for item in transfers)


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
