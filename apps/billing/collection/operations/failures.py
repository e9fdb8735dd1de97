"""Telling customers that a debit or a refund did not go through."""

from collections.abc import Sequence
from datetime import date

from django.utils import translation

from apps.billing.collection.models import Order
from apps.billing.collection.queries.explanations import explain_failure
from apps.billing.collection.queries.standing import positions
from apps.billing.models import Supplier
from apps.contracts.models import Customer
from kestrel.mail.operations import compose, send_mail


def tell_of_failures(order_ids: Sequence[str], *, today: date) -> None:
    """Each of them once. Call it when the ledger has them."""
    untold = Order.objects.filter(pk__in=order_ids, told_on=None)
    orders = list(untold.select_related("batch", "item__entry").defer("batch__file"))
    if not orders:
        return
    untold.update(told_on=today)
    customers = Customer.objects.filter(anonymised_at=None).in_bulk({o.customer_id for o in orders})
    found = {own.customer_id: own for own in positions(customers, today=today)}
    supplier, mails = Supplier.objects.first(), []
    for order in orders:
        if customer := customers.get(order.customer_id):
            with translation.override(customer.language):
                sentences = explain_failure(order, found[customer.pk], supplier)
            context = {"order": order, "sentences": sentences, "supplier": supplier}
            key = f"return:{order.pk}"
            mails.append(compose("failed_payment", key=key, customer=customer, context=context))
    send_mail(*mails)
