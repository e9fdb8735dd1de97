"""Each invoice's PDF is drawn once, when it is first needed, and then kept.

Most of a PDF is what a similar one has too, so most are kept as the difference from such a base.
"""

import sys

from apps.billing.documents.drawing import draw, draw_in_first_layout
from apps.billing.documents.streams import inflated
from apps.billing.models import Invoice, StoredPdf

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


def pdf_of(invoice: Invoice) -> bytes:
    """Of two that draw it at the same time, both get what the first has stored."""
    own = StoredPdf.objects.filter(invoice=invoice)
    stored = own.first()
    if stored is None:
        new = StoredPdf(invoice=invoice, **_packed(invoice, inflated(draw(invoice))))
        StoredPdf.objects.bulk_create([new], ignore_conflicts=True)
    elif stored.content is None:
        own.filter(content=None).update(**_packed(invoice, draw_in_first_layout(invoice)))
    else:
        return _unpacked(stored)
    return _unpacked(own.get())


def store_earlier_pdfs(most: int) -> None:
    """Some of those from before the store, so that they too outlast an upgrade of Typst."""
    for waiting in (
        StoredPdf.objects.filter(content=None).select_related("invoice").order_by("pk")[:most]
    ):
        pdf_of(waiting.invoice)


def _packed(invoice: Invoice, pdf: bytes) -> dict[str, bytes | int | None]:
    similar = StoredPdf.objects.filter(
        base=None,
        content__isnull=False,
        pk__gte=invoice.pk - REACH,
        pk__lte=invoice.pk + REACH,
        invoice__kind=invoice.kind,
        invoice__language=invoice.language,
    )
    base = similar.order_by("pk").last()
    content = zstd.compress(pdf, options=CHECKED, zstd_dict=_prefix(base))
    return {"base": base.pk if base else None, "content": content}


def _unpacked(stored: StoredPdf) -> bytes:
    assert stored.content is not None
    base = StoredPdf.objects.get(pk=stored.base) if stored.base else None
    return zstd.decompress(stored.content, zstd_dict=_prefix(base))


def _prefix(base: StoredPdf | None) -> tuple[zstd.ZstdDict, int] | None:
    return zstd.ZstdDict(_unpacked(base), is_raw=True).as_prefix if base else None
