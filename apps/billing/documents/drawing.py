"""From an invoice to a PDF. Everyone but the store asks `queries.invoice_pdf` instead."""

import json
from pathlib import Path
from typing import cast

import typst
from django.utils import translation

from apps.billing.documents import content
from apps.billing.documents.first_layout import content as first_content
from apps.billing.documents.layouts import Layout, fonts
from apps.billing.models import Invoice
from kestrel.brand.queries import current_brand

INVOICE, COVER, LETTER = Layout("invoice.typ"), Layout("cover.typ"), Layout("letter.typ")
LAYOUT = Path(__file__).with_name(INVOICE.name)
FIRST_LAYOUT = LAYOUT.parent / "first_layout" / LAYOUT.name


def draw(invoice: Invoice) -> bytes:
    with translation.override(invoice.language):
        return INVOICE.pdf(content.document(invoice), current_brand())


def draw_in_first_layout(invoice: Invoice) -> bytes:
    with translation.override(invoice.language):
        inputs = {"invoice": json.dumps(first_content.Content(invoice).document())}
    ours = fonts(of_the_machine=False)
    return cast(bytes, typst.Compiler(FIRST_LAYOUT, font_paths=ours).compile(sys_inputs=inputs))


def draw_letter(letter: dict[str, object]) -> bytes:
    with translation.override(str(letter["language"])):
        return LETTER.pdf(letter, current_brand())
