"""What invoices are called. A kind of line has its words in `rating/kinds.py`."""

from django.utils import translation
from django.utils.translation import pgettext_lazy

from apps.billing.cycle.drafts import Kind
from apps.billing.rating.lines import Line

KINDS = {
    Kind.INSTALMENT: pgettext_lazy("kind of invoice", "Instalment"),
    Kind.SETTLEMENT: pgettext_lazy("kind of invoice", "Settlement"),
    Kind.FINAL: pgettext_lazy("kind of invoice", "Final invoice"),
    Kind.CORRECTION: pgettext_lazy("kind of invoice", "Correction"),
    Kind.CREDIT_NOTE: pgettext_lazy("kind of invoice", "Credit note"),
}


def kind_label(kind: str, language: str = "en") -> str:
    with translation.override(language):
        return str(KINDS[Kind(kind)])


def line_label(line: Line, language: str = "en") -> str:
    with translation.override(language):
        return line.label


def unit_label(line: Line, commodity: str, language: str = "en") -> str:
    with translation.override(language):
        return line.unit(commodity)
