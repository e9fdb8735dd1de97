import json
from functools import cache
from pathlib import Path

import font_source_sans_pro
import typst
from django.utils import translation

from apps.billing.documents.content import Content
from apps.billing.models import Invoice
from kestrel.mail.attachments import Attachment

LAYOUT = Path(__file__).with_name("invoice.typ")


def invoice_pdf(invoice: Invoice) -> bytes:
    """The same bytes every time, in the language that the invoice was issued in."""
    with translation.override(invoice.language):
        content = json.dumps(Content(invoice).document())
    return typst.compile(LAYOUT, font_paths=_fonts(), sys_inputs={"invoice": content})


def invoice_file(invoice: Invoice) -> Attachment:
    return Attachment(f"{invoice.number}.pdf", invoice_pdf(invoice), "application/pdf")


@cache
def _fonts() -> typst.Fonts:
    return typst.Fonts(include_system_fonts=False, font_paths=[font_source_sans_pro.font_directory])
