"""A court-appointed administrator (bewindvoerder), who gets a customer's post and pays."""

from copy import copy
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from apps.contracts import notices
from apps.contracts.models import Customer
from apps.contracts.schemas import AppointmentIn
from kestrel.mail.operations import readdress

from . import rows
from .customers import lock_customer_to_change
from .mandates import change_bank_account, end_mandate


@transaction.atomic
def appoint_administrator(customer_id: str, form: AppointmentIn, *, now: datetime) -> Customer:
    """Or changes their details. Their account takes the place of the customer's."""
    customer = lock_customer_to_change(customer_id)
    changed = _send_the_post_to(form, customer)
    if form.iban:
        mandate = customer.mandates.filter(ended_on=None).first()
        is_signed = mandate and (mandate.iban, mandate.signed_on) == (
            form.iban,
            form.mandate_signed_on,
        )
        if form.mandate_signed_on and not is_signed:
            change_bank_account(
                customer_id=customer_id,
                iban=form.iban,
                bic=form.bic or "",
                signed_on=form.mandate_signed_on,
                now=now,
            )
            customer.refresh_from_db()
        elif form.iban != customer.iban:
            changed |= rows.update(customer, {"iban": form.iban, "bic": form.bic})
            if mandate:
                end_mandate(mandate.pk, on=timezone.localdate(now), reason="An administrator pays")
    if changed & {"administrator_name", "administrator_email", "iban"}:
        notices.administrator_appointed(customer, now=now)
    return customer


@transaction.atomic
def end_administration(customer_id: str) -> Customer:
    customer = lock_customer_to_change(customer_id)
    _send_the_post_to(None, customer)
    return customer


def _send_the_post_to(administrator: AppointmentIn | None, customer: Customer) -> set[str]:
    before = copy(customer)
    changed = rows.update(customer, {"administrator": administrator})
    if "administrator_name" in changed:
        notices.drop_appointments(customer)
    readdress(customer, before=before)
    return changed
