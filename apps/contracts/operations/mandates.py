from collections.abc import Iterable
from datetime import date, datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from apps.contracts import codes, notices, queries
from apps.contracts.models import Mandate
from apps.contracts.schemas import MandateChange
from kestrel.core.refusals import Conflict, Refusal

from . import rows
from .customers import lock_customer_to_change


class InvalidIban(Refusal):
    pass


class NotSignedYet(Refusal):
    pass


class InvalidBic(Refusal):
    pass


class NoMandate(Conflict):
    pass


@transaction.atomic
def change_bank_account(
    *,
    customer_id: str,
    iban: str,
    now: datetime,
    signed_on: date | None = None,
    reference: str | None = None,
    bic: str = "",
) -> Mandate:
    """Amends the mandate in force, and tells the customer.

    With `signed_on` or `reference`, or when none is in force, a new mandate is made instead.
    Where a customer does this themselves, the caller has asked for their password again.
    """
    iban, bic = _cleaned(iban, bic)
    today = timezone.localdate(now)
    if signed_on and signed_on > today:
        raise NotSignedYet(f"The mandate is dated {signed_on}, which is in the future.")
    customer = lock_customer_to_change(customer_id)
    rows.update(
        customer, {"iban": iban, "bic": bic or (customer.bic if iban == customer.iban else "")}
    )
    mandate = queries.mandate_in_force(customer_id, on=today)
    if signed_on or reference or not mandate:
        customer.mandates.filter(ended_on=None).update(
            ended_on=today, end_reason="The bank account changed"
        )
        mandate = Mandate(
            customer=customer,
            reference=reference or codes.new_code("M"),
            iban=iban,
            signed_on=signed_on or today,
        )
        rows.insert_new(Mandate, [mandate], key="reference")
    elif mandate.iban != iban:
        _amend(mandate, iban=iban, original_iban=mandate.original_iban or mandate.iban)
    else:
        return mandate
    notices.bank_account_changed(mandate)
    return mandate


def check_bic_is_known(iban: str, bic: str) -> None:
    """For a form, where someone can look it up. A program's account is taken without it."""
    iban, bic = _cleaned(iban, bic)
    if codes.is_outside_the_eea(iban) and not (bic or codes.listed_bic(iban)):
        raise InvalidBic("A bank outside the EEA needs its BIC, and this one's is not known.")


@transaction.atomic
def amend_mandate(customer_id: str, change: MandateChange) -> Mandate:
    """The next debit tells the customer's bank, and the next invoice the customer."""
    lock_customer_to_change(customer_id)
    mandate = queries.mandates([customer_id]).get(customer_id)
    if not mandate:
        raise NoMandate(f"Customer {customer_id} has no mandate to amend.")
    values = rows.given(change)
    if (reference := values.pop("reference", None)) and reference != mandate.reference:
        if Mandate.objects.filter(reference=reference).exists():
            raise rows.AlreadyExists(f"The mandate {reference} exists already.")
        values["reference"] = reference
        values["original_reference"] = mandate.original_reference or mandate.reference
    _amend(mandate, **values)
    return mandate


def _amend(mandate: Mandate, **values: str | None) -> None:
    rows.update(mandate, values | {"amendments": mandate.amendments + 1})


def _cleaned(iban: str, bic: str) -> tuple[str, str]:
    try:
        iban = codes.clean_iban(iban)
    except ValueError as error:
        raise InvalidIban(f"{error}.") from None
    try:
        return iban, codes.clean_bic(bic)
    except ValueError as error:
        raise InvalidBic(f"{error}.") from None


def note_mandates_used(mandate_ids: Iterable[int], *, on: date) -> None:
    Mandate.objects.filter(
        Q(last_used_on=None) | Q(last_used_on__lt=on), pk__in=mandate_ids
    ).update(last_used_on=on)


def end_mandate(mandate_id: int, *, on: date, reason: str) -> None:
    """Stops further debits. One that has ended already stays as it is."""
    Mandate.objects.filter(pk=mandate_id, ended_on=None).update(
        ended_on=on, end_reason=reason[:500]
    )


def resume_mandate(customer_id: str, *, iban: str, code: str) -> None:
    """Takes back an ending for the bank's reason `code`, unless there is a later mandate."""
    latest = Mandate.objects.filter(customer=customer_id).order_by("-pk")[:1]
    Mandate.objects.filter(pk__in=latest.values("pk"), iban=iban, end_reason__contains=code).update(
        ended_on=None, end_reason=""
    )
