"""Mailing each invoice to its customer."""

from collections.abc import Sequence

from apps.billing import queries
from apps.billing.documents.queries import InvoiceWording, invoice_file
from apps.billing.models import Invoice
from kestrel.mail.attachments import Attachment, makes_attachment
from kestrel.mail.models import Mail
from kestrel.mail.operations import compose, send_mail


def mail_invoices(numbers: Sequence[str]) -> None:
    invoices = queries.invoices().filter(number__in=numbers)
    send_mail(*map(_mail_with, invoices.select_related("customer")))


def _mail_with(invoice: Invoice) -> Mail:
    reference = f"invoice:{invoice.number}"
    context = {"invoice": invoice, "wording": InvoiceWording(invoice)}
    return compose(
        "invoice", key=reference, customer=invoice.customer, context=context, attachment=reference
    )


@makes_attachment("invoice")
def attach_invoice(number: str) -> Attachment:
    return invoice_file(queries.invoice(number))
