from collections.abc import Sequence

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.billing.leaving import operations
from apps.billing.models import Invoice
from apps.contracts.events import (
    ContractCanceled,
    ContractEnded,
    ContractReopened,
    CreditFinalInvoice,
    IssueFinalInvoice,
)
from apps.contracts.models import Ending
from apps.contracts.queries import move_endings
from apps.metering.leaving.events import FinalReadingRecorded
from kestrel.events.bus import handles, subscriber


# One subscriber, so that a contract's credit note comes before its next final invoice. One event
# at a time, so that no contract is locked after the invoice counter.
@subscriber(
    "billing.final_invoices",
    to=[FinalReadingRecorded, ContractReopened, ContractCanceled],
    batch_size=1,
)
def follow_endings(
    events: Sequence[FinalReadingRecorded | ContractReopened | ContractCanceled],
) -> None:
    now = timezone.now()
    for event in events:
        match event:
            case FinalReadingRecorded():
                operations.invoice_ending(event.ending_id, now=now)
            case ContractReopened():
                ending = Ending.objects.get(pk=event.ending_id)
                operations.credit_endings([ending], reason=_("The ending was reversed."), now=now)
            case ContractCanceled():
                operations.credit_canceled_contract(event.contract_id, now=now)


@subscriber("billing.exit_fee_notices", to=[ContractEnded])
def tell_of_exit_fees(events: Sequence[ContractEnded]) -> None:
    for event in events:
        operations.mail_exit_fee(event.ending_id)


@handles(IssueFinalInvoice)
def issue_final_invoice(command: IssueFinalInvoice) -> dict[str, str]:
    return _naming(operations.invoice_move(command.saga_id, now=timezone.now()))


@handles(CreditFinalInvoice)
def credit_final_invoice(command: CreditFinalInvoice) -> dict[str, str]:
    endings, reason = move_endings(command.saga_id), _("The move was canceled.")
    return _naming(operations.credit_endings(endings, reason=reason, now=timezone.now()))


def _naming(invoices: Sequence[Invoice]) -> dict[str, str]:
    return {"note": ", ".join(invoice.number for invoice in invoices)}
