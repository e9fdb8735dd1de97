"""An invoice as its customer reads it."""

from apps.billing.documents.drawing import LAYOUT
from apps.billing.documents.sections import Section, draw_sections
from apps.billing.documents.store import pdf_of
from apps.billing.documents.wording import InvoiceWording
from apps.billing.models import Invoice
from kestrel.mail.attachments import Attachment

__all__ = ["LAYOUT", "InvoiceWording", "Section", "draw_sections", "invoice_file", "invoice_pdf"]


def invoice_pdf(invoice: Invoice) -> bytes:
    """The same bytes for good, in the language that the invoice was issued in."""
    return pdf_of(invoice)


def invoice_file(invoice: Invoice) -> Attachment:
    return Attachment(f"{invoice.number}.pdf", invoice_pdf(invoice), "application/pdf")
