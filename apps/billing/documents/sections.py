"""A document of headed sections, in the look of the invoices. Its caller supplies every word."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, asdict, dataclass

from django.utils.translation import get_language

from apps.billing.documents.layouts import Layout
from kestrel.brand.queries import current_brand

SECTIONS = Layout("sections.typ")

# A label, how it is worked out, and the amount.
Amount = tuple[str, str, str]


@dataclass(frozen=True)
class Section:
    title: str
    _: KW_ONLY
    level: int = 1
    facts: Sequence[tuple[str, str]] = ()
    amounts: Sequence[Amount] = ()
    total: Amount | None = None
    paragraphs: Sequence[str] = ()


def draw_sections(title: str, sections: Sequence[Section], *, footer: str) -> bytes:
    return SECTIONS.pdf(sections_data(title, sections, footer=footer), current_brand())


def sections_data(title: str, sections: Sequence[Section], *, footer: str) -> dict[str, object]:
    return {
        "title": title,
        "language": get_language(),
        "footer": footer,
        "sections": [asdict(each) for each in sections],
    }
