from collections.abc import Sequence

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.billing import operations
from apps.billing.booked import BOOKING
from apps.billing.documents import mailing, price_mails
from apps.billing.events import InvoiceIssued, RunBillingBatch
from apps.billing.leaving import operations as leaving
from apps.billing.models import Invoice
from apps.contracts.events import (
    ContractCanceled,
    ContractEnded,
    ContractReopened,
    CreditFinalInvoice,
    IssueFinalInvoice,
    MailPriceChange,
    MailRollover,
)
from apps.contracts.models import Ending
from apps.contracts.queries import move_endings
from apps.metering.events import READINGS_AT_ONCE, ReadingReceived
from apps.metering.leaving.events import FinalReadingRecorded
from apps.metering.queries import metered_eans
from kestrel.events.bus import Rebuild, handles, subscriber


@subscriber(
    BOOKING,
    to=[ReadingReceived],
    batch_size=READINGS_AT_ONCE,
    replayable=True,
    rebuild=Rebuild(subjects=metered_eans, apply=operations.book_everything),
)
def book_changed_months(events: Sequence[ReadingReceived]) -> None:
    """Notes which months changed, so that a bill run knows what to read again."""
    operations.book(events)


@handles(RunBillingBatch)
def run_billing_batch(command: RunBillingBatch) -> None:
    """Issues all that is due on one batch of contracts."""
    operations.run_batch(command.batch_id, now=timezone.now())


@subscriber("billing.mail_invoices", to=[InvoiceIssued], batch_size=250)
def mail_invoices(events: Sequence[InvoiceIssued]) -> None:
    mailing.mail_invoices([event.number for event in events])


@handles(MailPriceChange)
def mail_price_change(command: MailPriceChange) -> None:
    price_mails.mail_price_change(command, today=timezone.localdate())


@handles(MailRollover)
def mail_rollover(command: MailRollover) -> None:
    price_mails.mail_rollover(command, today=timezone.localdate())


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
                leaving.invoice_ending(event.ending_id, now=now)
            case ContractReopened():
                ending = Ending.objects.get(pk=event.ending_id)
                leaving.credit_endings([ending], reason=_("The ending was reversed."), now=now)
            case ContractCanceled():
                leaving.credit_canceled_contract(event.contract_id, now=now)


@subscriber("billing.exit_fee_notices", to=[ContractEnded])
def tell_of_exit_fees(events: Sequence[ContractEnded]) -> None:
    for event in events:
        leaving.mail_exit_fee(event.ending_id)


@handles(IssueFinalInvoice)
def issue_final_invoice(command: IssueFinalInvoice) -> dict[str, str]:
    return _naming(leaving.invoice_move(command.saga_id, now=timezone.now()))


@handles(CreditFinalInvoice)
def credit_final_invoice(command: CreditFinalInvoice) -> dict[str, str]:
    endings, reason = move_endings(command.saga_id), _("The move was canceled.")
    return _naming(leaving.credit_endings(endings, reason=reason, now=timezone.now()))


def _naming(invoices: Sequence[Invoice]) -> dict[str, str]:
    return {"note": ", ".join(invoice.number for invoice in invoices)}
