"""Telling customers that a debit or a refund did not go through, or that a transfer went back."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import TypeVar

from django.utils import translation

from apps.billing.collection.models import Order
from apps.billing.collection.position import Due, Position
from apps.billing.collection.queries.explanations import explain_failure, explain_recall
from apps.billing.collection.queries.paying import payable_of
from apps.billing.collection.queries.standing import positions
from apps.billing.ledger.models import Item
from apps.billing.models import Supplier
from apps.contracts.models import Customer
from kestrel.brand.queries import current_brand
from kestrel.mail.operations import send_mail

from .asking import compose_asking

Payment = TypeVar("Payment", Order, Item)


def tell_of_failures(order_ids: Sequence[str], *, today: date) -> None:
    """Each of them once. Call it when the ledger has them."""
    untold = Order.objects.filter(pk__in=order_ids, told_on=None)
    found = untold.select_related("batch", "item__entry").defer("batch__file").order_by("pk")
    orders = list({order.end_to_end_id: order for order in found}.values())
    untold.update(told_on=today)
    _tell("failed_payment", orders, explain_failure, today)


def tell_of_recalls(item_ids: Sequence[int], *, today: date) -> None:
    """Takes the items that these returns were booked as."""
    items = list(Item.objects.filter(pk__in=item_ids).select_related("entry"))
    _tell("recalled_payment", items, explain_recall, today)


def _tell(
    template: str,
    payments: Sequence[Payment],
    explain: Callable[[Payment, Position, Supplier | None], list[str]],
    today: date,
) -> None:
    if not payments:
        return
    ids = {payment.customer_id for payment in payments}
    customers = Customer.objects.filter(anonymised_at=None).in_bulk(ids)
    found = {own.customer_id: own for own in positions(customers, today=today)}
    supplier, mails = Supplier.objects.first(), []
    sender = {"supplier": supplier, "brand": current_brand()}
    for payment in payments:
        if customer := customers.get(payment.customer_id):
            own = found[customer.pk]
            with translation.override(customer.language):
                sentences = explain(payment, own, supplier)
            reopened: list[Due] = own.reopened_by(payment) if isinstance(payment, Order) else []
            asked = payable_of(own, reopened or own.to_transfer)
            context = {"payment": payment, "sentences": sentences, **sender}
            key = f"return:{payment.pk}"
            mails.append(
                compose_asking(template, key=key, customer=customer, context=context, asked=asked)
            )
    send_mail(*mails)
