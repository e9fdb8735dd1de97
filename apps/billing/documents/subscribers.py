"""Mailing each invoice to its customer."""

from collections.abc import Sequence

from django.utils import translation

from apps.billing import queries as billing
from apps.billing.documents.content import Content
from apps.billing.documents.queries import invoice_file
from apps.billing.events import InvoiceIssued
from apps.billing.models import Invoice, kind_label
from kestrel.events.bus import subscriber
from kestrel.mail.attachments import Attachment, makes_attachment
from kestrel.mail.models import Mail
from kestrel.mail.operations import compose, send_mail


@subscriber("billing.mail_invoices", to=[InvoiceIssued], batch_size=500)
def mail_invoices(events: Sequence[InvoiceIssued]) -> None:
    invoices = billing.invoices().filter(number__in=[event.number for event in events])
    send_mail(*map(_mail_with, invoices.select_related("customer")))


def _mail_with(invoice: Invoice) -> Mail:
    content = Content(invoice)
    with translation.override(invoice.language):
        context = {
            "invoice": invoice,
            "kind": kind_label(invoice.kind, invoice.language),
            "sentences": list(content.sentences()),
        }
    reference = f"invoice:{invoice.number}"
    return compose(
        "invoice", key=reference, customer=invoice.customer, context=context, attachment=reference
    )


@makes_attachment("invoice")
def attach_invoice(number: str) -> Attachment:
    return invoice_file(billing.invoice(number))
