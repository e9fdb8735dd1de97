from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from apps.contracts import queries
from apps.contracts.codes import new_code
from apps.contracts.models import Connection, Customer, Mandate
from apps.contracts.schemas import CustomerChange, CustomerIn
from kestrel.core.refusals import Conflict

from . import rows
from .connections import raise_versions


class Anonymised(Conflict):
    pass


@transaction.atomic
def add_customers(forms: Sequence[CustomerIn], *, now: datetime) -> list[Customer]:
    customers = [
        Customer(
            **rows.columns(Customer, vars(form)),
            language_chosen="language" in form.model_fields_set,
            created_at=now,
        )
        for form in forms
    ]
    rows.insert_new(Customer, customers)
    mandates = [
        Mandate(
            customer_id=form.id,
            reference=form.mandate_reference or new_code("M"),
            iban=form.iban,
            signed_on=form.mandate_signed_on,
            last_used_on=form.mandate_last_used_on,
            original_reference=form.mandate_original_reference or "",
            original_creditor_id=form.mandate_original_creditor_id or "",
            original_creditor_name=form.mandate_original_creditor_name or "",
        )
        for form in forms
        if form.iban and form.mandate_signed_on
    ]
    rows.insert_new(Mandate, mandates, key="reference")
    return customers


def lock_customer(customer_id: str) -> Customer:
    """Taken after any lock on their contracts."""
    customer = queries.customer(customer_id)
    customer.refresh_from_db(from_queryset=Customer.objects.select_for_update(no_key=True))
    return customer


def check_not_anonymised(*customer_ids: str) -> None:
    """Under a lock on the customer or one of their contracts, the answer holds."""
    if gone := Customer.objects.filter(pk__in=customer_ids).exclude(anonymised_at=None).first():
        raise Anonymised(f"Customer {gone.pk} is anonymised, so nothing of theirs can be changed.")


def lock_customer_to_change(customer_id: str) -> Customer:
    customer = lock_customer(customer_id)
    check_not_anonymised(customer_id)
    return customer


@transaction.atomic
def change_customer(customer_id: str, change: CustomerChange) -> Customer:
    customer = lock_customer_to_change(customer_id)
    values = rows.given(change)
    values["language_chosen"] = customer.language_chosen or "language" in values
    if "kind" in rows.update(customer, values):
        # The kind decides the VAT on feed-in.
        raise_versions(Connection.objects.filter(contracts__customer=customer))
    return customer


def set_login(*, customer_id: str, user_id: int | None) -> None:
    Customer.objects.filter(pk=customer_id).update(user=user_id)
