from collections.abc import Iterable
from datetime import date, datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from apps.contracts import codes, notices
from apps.contracts.models import Mandate
from kestrel.core.refusals import Refusal

from . import rows
from .customers import lock_customer_to_change


class InvalidIban(Refusal):
    pass


class NotSignedYet(Refusal):
    pass


@transaction.atomic
def change_bank_account(
    *,
    customer_id: str,
    iban: str,
    now: datetime,
    signed_on: date | None = None,
    reference: str | None = None,
) -> Mandate:
    """Ends the old mandate, makes a new one and tells the customer.

    Where a customer does this themselves, the caller has asked for their password again.
    """
    try:
        iban = codes.clean_iban(iban)
    except ValueError as error:
        raise InvalidIban(f"{error}.") from None
    today = timezone.localdate(now)
    if signed_on and signed_on > today:
        raise NotSignedYet(f"The mandate is dated {signed_on}, which is in the future.")
    customer = lock_customer_to_change(customer_id)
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
    rows.update(customer, {"iban": iban})
    notices.bank_account_changed(mandate)
    return mandate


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
