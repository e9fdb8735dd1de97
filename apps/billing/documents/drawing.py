"""From an invoice to a PDF. Everyone but the store asks `queries.invoice_pdf` instead."""

import json
from functools import cache
from pathlib import Path
from threading import local
from typing import cast

import font_source_sans_pro
import typst
from django.utils import translation

from apps.billing.documents import content
from apps.billing.documents.first_layout import content as first_content
from apps.billing.models import Invoice

LAYOUT = Path(__file__).with_name("invoice.typ")
FIRST_LAYOUT = LAYOUT.parent / "first_layout" / LAYOUT.name

_this_thread = local()


def draw(invoice: Invoice) -> bytes:
    """The machine's own fonts supply the characters that ours lacks."""
    with translation.override(invoice.language):
        document = content.document(invoice)
    return _compile(LAYOUT, document, _fonts(of_the_machine=True))


def draw_in_first_layout(invoice: Invoice) -> bytes:
    with translation.override(invoice.language):
        document = first_content.Content(invoice).document()
    return _compile(FIRST_LAYOUT, document, _fonts(of_the_machine=False))


def draw_letter(letter: dict[str, object]) -> bytes:
    return _compile(LAYOUT.with_name("letter.typ"), letter, _fonts(of_the_machine=True))


def draw_cover(cover: dict[str, object]) -> bytes:
    return _compile(LAYOUT.with_name("cover.typ"), cover, _fonts(of_the_machine=True))


def _compile(layout: Path, document: object, fonts: typst.Fonts) -> bytes:
    """A compiler remembers what its documents have in common, and serves one thread at a time."""
    compilers = vars(_this_thread)
    if (compiler := compilers.get(str(layout))) is None:
        compiler = compilers[str(layout)] = typst.Compiler(layout, font_paths=fonts)
    return cast(bytes, compiler.compile(sys_inputs={"invoice": json.dumps(document)}))


@cache
def _fonts(*, of_the_machine: bool) -> typst.Fonts:
    ours = [font_source_sans_pro.font_directory]
    return typst.Fonts(include_system_fonts=of_the_machine, font_paths=ours)
