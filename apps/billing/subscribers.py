from collections.abc import Sequence

from django.utils import timezone

from apps.billing import operations
from apps.billing.documents import mailing, price_mails
from apps.billing.events import InvoiceIssued, RunBillingBatch
from apps.billing.queries.accounts import BOOKING
from apps.contracts.events import MailPriceChange, MailRollover
from apps.metering.events import ReadingReceived
from apps.metering.queries import metered_eans
from kestrel.events.bus import Rebuild, handles, subscriber


@subscriber(
    BOOKING,
    to=[ReadingReceived],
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


@subscriber("billing.mail_invoices", to=[InvoiceIssued], batch_size=500)
def mail_invoices(events: Sequence[InvoiceIssued]) -> None:
    mailing.mail_invoices([event.number for event in events])


@handles(MailPriceChange)
def mail_price_change(command: MailPriceChange) -> None:
    price_mails.mail_price_change(command, today=timezone.localdate())


@handles(MailRollover)
def mail_rollover(command: MailRollover) -> None:
    price_mails.mail_rollover(command, today=timezone.localdate())
