"""Debits and refunds as a bank must be told them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from django.conf import settings
from django.db.models import QuerySet, Sum
from django.utils import translation
from django.utils.translation import gettext as _

from apps.billing.collection.models import Batch, Order
from apps.billing.collection.sepa import pain
from apps.billing.collection.sepa.text import LONGEST_TEXT, listed, sepa_id, sepa_text
from apps.contracts.models import Contract, Customer, Mandate
from apps.contracts.queries import OUTSIDE_THE_EEA, UnderWay, is_outside_the_eea, listed_bic

DUTCH_POSTCODE = re.compile(r"[1-9][0-9]{3} ?[A-Za-z]{2}")


def as_the_bank_has(orders: Iterable[Order]) -> list[list[Order]]:
    """The parts of each debit or refund, for a new file."""
    if not settings.KESTREL_BUNDLE_PER_CUSTOMER:
        return [[order] for order in orders]
    by_customer: dict[str, list[Order]] = {}
    for order in orders:
        by_customer.setdefault(order.customer_id, []).append(order)
    return list(by_customer.values())


def as_payments(orders: Sequence[Sequence[Order]], sender: pain.Sender) -> list[pain.Payment]:
    told = _last_told([parts[0].mandate_id for parts in orders if parts[0].mandate_id])
    payments = []
    for parts in orders:
        order = parts[0]
        customer, mandate = order.customer, order.mandate
        is_abroad = is_outside_the_eea(order.iban)
        payments.append(
            pain.Payment(
                end_to_end_id=order.end_to_end_id,
                name=customer.name,
                iban=order.iban,
                amount=order.bank_amount,
                text=_text(parts),
                mandate_id=mandate.reference if mandate else "",
                mandate_signed_on=mandate.signed_on if mandate else None,
                amendment=_amendment(mandate, told.get(mandate.pk), sender) if mandate else None,
                bic=_bic(order) if is_abroad else "",
                address=_address(customer) if is_abroad and mandate else None,
            )
        )
    return payments


def lacking_a_bic(batch: Batch) -> list[Order]:
    """Its orders outside the EEA whose bank's BIC is not known, which a bank may reject."""
    countries = "|".join(OUTSIDE_THE_EEA.split())
    abroad = batch.orders.filter(iban__regex=f"^({countries})").select_related("customer")
    return [order for order in abroad if not _bic(order)]


def under_way(*, customer_id: str, **signal: Any) -> list[UnderWay]:
    pending = Order.objects.filter(customer=customer_id, status=Order.Status.PENDING)
    files = pending.values_list("batch__execute_on", "batch__kind", "iban")
    return [
        UnderWay(on=on, amount=amount, iban=iban, is_refund=kind == Batch.Kind.REFUNDS)
        for on, kind, iban, amount in files.annotate(Sum("amount")).order_by("batch__execute_on")
    ]


def _text(parts: Sequence[Order]) -> str:
    numbers = [order.item.entry.reference for order in parts if order.item]
    with translation.override(parts[0].customer.language):
        if len(numbers) > 1:
            start = _("%(number)s invoices:") % {"number": len(numbers)}
            return f"{start} {listed(numbers, longest=LONGEST_TEXT - len(start) - 1)}"
        if numbers:
            return _("Invoice %(number)s") % {"number": numbers[0]}
        return _("Refund of your credit")


def _last_told(mandate_ids: Sequence[int]) -> dict[int | None, Order]:
    """Each mandate's last debit that was paid, or else its first that went to the bank."""
    orders = Order.objects.filter(mandate__in=mandate_ids).select_related("batch")

    def one_each(found: QuerySet[Order], *order: str) -> dict[int | None, Order]:
        firsts = found.defer("batch__file").order_by("mandate", *order).distinct("mandate")
        return {each.mandate_id: each for each in firsts}

    paid = one_each(orders.filter(status=Order.Status.PAID), "-batch__execute_on", "-paid_by")
    sent = orders.filter(
        mandate__in=set(mandate_ids) - paid.keys(), batch__status=Batch.Status.SENT
    )
    return one_each(sent, "batch__execute_on") | paid


def _amendment(mandate: Mandate, told: Order | None, sender: pain.Sender) -> pain.Amendment | None:
    """What differs from the last debit that was paid: a rejected one may never have arrived."""
    reference, iban = mandate.original_reference, mandate.original_iban
    creditor_id, name = mandate.original_creditor_id, mandate.original_creditor_name
    if told and told.status == Order.Status.PAID:
        reference, iban = told.mandate_reference, told.iban
        creditor_id, name = told.batch.creditor_id, told.batch.creditor_name
    elif told:
        creditor_id, name = creditor_id or told.batch.creditor_id, name or told.batch.creditor_name
    same_name = sepa_text(name, longest=70) == sepa_text(sender.name, longest=70)
    before = pain.Amendment(
        reference="" if sepa_id(reference) == sepa_id(mandate.reference) else reference,
        iban="" if iban == mandate.iban else iban,
        creditor_id="" if creditor_id == sender.creditor_id else creditor_id,
        creditor_name="" if same_name else name,
    )
    return before if before != pain.Amendment() else None


def _bic(order: Order) -> str:
    given = order.customer.bic if order.customer.iban == order.iban else ""
    return given or listed_bic(order.iban)


def _address(customer: Customer) -> pain.Address | None:
    """Where their post goes. No country is kept: a foreign postcode is taken for their bank's."""
    contracts = Contract.objects.filter(customer=customer).order_by("-starts_on")
    latest = None if customer.city else contracts.first()
    place = latest.connection if latest else customer
    is_dutch = latest or DUTCH_POSTCODE.fullmatch(place.postcode)
    address = pain.Address(
        street=place.street,
        number=place.number,
        postcode=place.postcode,
        city=place.city,
        country="NL" if is_dutch else customer.iban[:2],
    )
    return address if place.city else None
