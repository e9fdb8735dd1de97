"""Each of these rechecks the ending under its contract's lock, so a late message does no harm."""

from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.billing.models import BilledDays, Hold, Invoice, Kind
from apps.billing.models.runs import Held
from apps.billing.operations import issue_credit_note, issue_final_invoice
from apps.billing.operations.billing import note_holds
from apps.billing.queries import exit_fee_for
from apps.billing.rating.terms import CannotRate
from apps.contracts.models import Ending
from apps.contracts.operations import lock_contract_of_any_status, lock_contracts
from apps.contracts.queries import move_endings
from kestrel.events.sagas.definitions import NotYet
from kestrel.mail.operations import send_template

TO_INVOICE = Ending.objects.filter(revoked_at=None, provisional=False, invoice=None)


def mail_exit_fee(ending_id: UUID) -> None:
    """At once, while the customer can still decide to stay."""
    ending = Ending.objects.get(pk=ending_id)
    if ending.stands and (fee := exit_fee_for(ending)):
        send_template(
            "exit_fee",
            key=f"exit-fee:{ending.pk}",
            customer=ending.contract.customer,
            context={"contract": ending.contract, "fee": fee},
        )


@transaction.atomic
def invoice_ending(ending_id: UUID, *, now: datetime) -> None:
    """When the invoice is held, staff see why among the held contracts."""
    ending = Ending.objects.get(pk=ending_id)
    lock_contracts([ending.contract_id])
    if TO_INVOICE.filter(pk=ending_id).exists():
        try:
            issue_final_invoice(ending, now=now)
        except CannotRate as hold:
            note_holds([Held(ending.contract_id, hold.code, str(hold))], now=now)


def invoice_held_endings(*, now: datetime) -> None:
    """So that a final invoice does not depend on anybody starting a bill run."""
    held = TO_INVOICE.filter(final_reading__recorded_at__isnull=False)
    for ending_id in held.values_list("pk", flat=True):
        invoice_ending(ending_id, now=now)


@transaction.atomic
def invoice_move(move_id: UUID, *, now: datetime) -> list[Invoice]:
    """Raises `NotYet` while one of its invoices is held."""
    endings = move_endings(move_id)
    lock_contracts([ending.contract_id for ending in endings])
    try:
        return [issue_final_invoice(ending, now=now) for ending in endings]
    except CannotRate as hold:
        raise NotYet(str(hold)) from hold


@transaction.atomic
def credit_endings(endings: list[Ending], *, reason: StrOrPromise, now: datetime) -> list[Invoice]:
    for contract_id in sorted(ending.contract_id for ending in endings):
        lock_contract_of_any_status(contract_id)
    return _credit(Invoice.objects.filter(ending__in=endings), reason, now)


@transaction.atomic
def credit_canceled_contract(contract_id: str, *, now: datetime) -> None:
    lock_contract_of_any_status(contract_id)
    _credit(Invoice.objects.filter(contract=contract_id), _("The contract was canceled."), now)
    BilledDays.objects.filter(contract=contract_id, invoice=None).delete()  # taken over
    Hold.objects.filter(pk=contract_id).delete()


def _credit(invoices: QuerySet[Invoice], reason: StrOrPromise, now: datetime) -> list[Invoice]:
    """Newest first, since a settlement has to go before the instalments that it deducted."""
    standing = invoices.filter(credit_note=None).exclude(kind=Kind.CREDIT_NOTE).order_by("-pk")
    return [issue_credit_note(invoice.number, reason=reason, now=now) for invoice in standing]
