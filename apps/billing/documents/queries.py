"""An invoice as its customer reads it."""

from apps.billing.documents.drawing import LAYOUT, draw_letter
from apps.billing.documents.sections import SECTIONS, Section, draw_sections, sections_data
from apps.billing.documents.store import pdf_of
from apps.billing.documents.ubl import write_ubl
from apps.billing.documents.wording import InvoiceWording
from apps.billing.models import Invoice, StoredUbl
from kestrel.mail.attachments import Attachment

__all__ = [
    "LAYOUT",
    "SECTIONS",
    "InvoiceWording",
    "Section",
    "draw_letter",
    "draw_sections",
    "invoice_file",
    "invoice_pdf",
    "sections_data",
    "ubl_file",
]


def invoice_pdf(invoice: Invoice) -> bytes:
    """The same bytes for good, in the language that the invoice was issued in."""
    return pdf_of(invoice)


def invoice_file(invoice: Invoice) -> Attachment:
    return Attachment(f"{invoice.number}.pdf", invoice_pdf(invoice), "application/pdf")


def ubl_file(invoice: Invoice) -> Attachment:
    """The same bytes for good: it is written when it is first needed, and then kept."""
    new = {"content": lambda: write_ubl(invoice)}
    kept, _ = StoredUbl.objects.get_or_create(invoice=invoice, defaults=new)
    return Attachment(f"{invoice.number}.xml", bytes(kept.content), "application/xml")
