"""Each invoice's PDF is drawn once, when it is first needed, and then kept.

Most of a PDF is what a similar one has too, so most are kept as the difference from such a base.
"""

import sys
from collections.abc import Callable
from functools import lru_cache

from apps.billing.documents.drawing import draw, draw_in_first_layout
from apps.billing.documents.streams import images_in, inflated
from apps.billing.models import BundledInvoice, Invoice, StoredPdf
from kestrel.core.sql import run

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# A base serves the invoices this near it in the series, so bases follow a change of layout.
REACH = 1000
LEVEL = 9
CHECKED: dict[int, int] = {
    zstd.CompressionParameter.compression_level: LEVEL,
    zstd.CompressionParameter.checksum_flag: 1,
}

# A row without content is that of an invoice from before the store.
KEEP = """
INSERT INTO billing_storedpdf AS kept (invoice_id, base, content)
VALUES (%(invoice)s, %(base)s, %(content)s)
ON CONFLICT (invoice_id) DO UPDATE SET base = excluded.base, content = excluded.content
WHERE kept.content IS NULL RETURNING true
"""
# Subqueries, because a join takes longer to plan than these take to run.
KEPT = """
SELECT content, (SELECT content FROM billing_storedpdf WHERE invoice_id = own.base)
FROM billing_storedpdf AS own WHERE invoice_id = %(invoice)s
"""
SIMILAR = """
SELECT invoice_id, content FROM billing_storedpdf
WHERE base IS NULL AND content IS NOT NULL AND invoice_id BETWEEN %(first)s AND %(last)s
  AND (SELECT kind = %(kind)s AND language = %(language)s
       FROM billing_invoice WHERE id = invoice_id)
ORDER BY invoice_id DESC LIMIT 1
"""


def pdf_of(invoice: Invoice) -> bytes:
    """Of two that draw it at the same time, both get what the first has stored."""
    match run(KEPT, invoice=invoice.pk):
        case [(bytes(content), base)]:
            return zstd.decompress(content, zstd_dict=_dictionary(base))
        case []:
            pdf = inflated(draw(invoice))
        case _:
            pdf = draw_in_first_layout(invoice)
    return pdf if _keep(invoice, pdf) else pdf_of(invoice)


def cover_of(first: Invoice, draw_cover: Callable[[], bytes]) -> bytes:
    """The cover sheet of a bundle is kept too, as its difference from the first invoice."""
    like, row = (
        zstd.ZstdDict(pdf_of(first), is_raw=True),
        BundledInvoice.objects.filter(pk=first.pk),
    )
    if (undrawn := row.filter(cover=None)).exists():
        pdf = inflated(draw_cover())
        undrawn.update(cover=zstd.compress(pdf, options=CHECKED, zstd_dict=like.as_digested_dict))
    return zstd.decompress(row.get().cover or b"", zstd_dict=like)


def store_earlier_pdfs(most: int) -> None:
    """Some of those from before the store, so that they too outlast an upgrade of Typst."""
    for waiting in (
        StoredPdf.objects.filter(content=None).select_related("invoice").order_by("pk")[:most]
    ):
        pdf_of(waiting.invoice)


def _keep(invoice: Invoice, pdf: bytes) -> bool:
    near = {"first": invoice.pk - REACH, "last": invoice.pk + REACH}
    similar = run(SIMILAR, **near, kind=str(invoice.kind), language=invoice.language)
    base_id, base = similar[0] if similar else (None, None)
    dictionary = _dictionary(base)
    if dictionary and not all(each in dictionary.dict_content for each in images_in(pdf)):
        base_id = dictionary = None  # With a new logo, it is a better base for those that follow.
    content = zstd.compress(
        pdf, options=CHECKED, zstd_dict=dictionary.as_digested_dict if dictionary else None
    )
    return bool(run(KEEP, invoice=invoice.pk, base=base_id, content=content))


@lru_cache(maxsize=16)
def _dictionary(base: bytes | None) -> zstd.ZstdDict | None:
    return zstd.ZstdDict(zstd.decompress(base), is_raw=True) if base else None
