"""Mailing each invoice to its customer."""

from collections.abc import Sequence

from django.utils import timezone

from apps.billing import queries
from apps.billing.collection.queries import PayLink, explain_new
from apps.billing.documents.queries import InvoiceWording, invoice_file
from apps.billing.ledger.queries import items_of
from apps.billing.models import Invoice
from kestrel.mail.attachments import Attachment, makes_attachment
from kestrel.mail.models import Mail
from kestrel.mail.operations import compose, send_mail


def mail_invoices(numbers: Sequence[str]) -> None:
    invoices = list(queries.invoices().filter(number__in=numbers).select_related("customer"))
    told = explain_new(invoices, today=timezone.localdate())
    to_transfer = items_of([each.number for each in invoices if each.is_to_be_transferred])
    links = {n: PayLink([pk]) for n, pk in to_transfer.values_list("entry__reference", "pk")}
    send_mail(*(_mail_with(x, told.get(x.number, []), links.get(x.number)) for x in invoices))


def _mail_with(invoice: Invoice, payments: list[str], pay: PayLink | None) -> Mail:
    reference = f"invoice:{invoice.number}"
    context = {
        "invoice": invoice,
        "wording": InvoiceWording(invoice),
        "payments": payments,
        "pay": pay,
    }
    return compose(
        "invoice", key=reference, customer=invoice.customer, context=context, attachment=reference
    )


@makes_attachment("invoice")
def attach_invoice(number: str) -> Attachment:
    return invoice_file(Invoice.objects.get(number=number))
