"""Mail on paper."""

import tempfile
from collections.abc import Iterable
from typing import IO
from zipfile import ZipFile

from django.utils import timezone, translation
from django.utils.text import get_valid_filename

from apps.billing.collection.models import Letter
from apps.billing.documents.drawing import draw_letter
from apps.billing.models import Supplier
from apps.contracts.models import Customer
from kestrel.core.notation import day
from kestrel.mail.attachments import make_attachments


def letter_files(letters: Iterable[Letter]) -> IO[bytes]:
    """A zip with a PDF for each. An invoice is its own letter, and a bundle several."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    with ZipFile(file, "w") as archive:
        for letter in letters:
            name = get_valid_filename(f"{letter.customer_id}-{letter.key.replace(':', '-')}")
            if letter.key.startswith("invoice:"):
                files = make_attachments(letter.attachment)
                pdfs = [each.content for each in files if each.filename.endswith(".pdf")]
            else:
                pdfs = [draw_letter(_words(letter))]
            for place, pdf in enumerate(pdfs):
                archive.writestr(f"{name}-{place:03}.pdf" if pdfs[1:] else f"{name}.pdf", pdf)
    file.seek(0)
    return file


def _words(letter: Letter) -> dict[str, object]:
    customer, supplier = Customer.objects.get(pk=letter.customer_id), Supplier.objects.first()
    contract = customer.contracts.select_related("connection").order_by("starts_on").last()
    address = customer.address_lines or (contract.connection.address_lines if contract else [])
    with translation.override(customer.language):
        written_on = day(timezone.localdate(letter.created_at))
    return {
        "language": customer.language,
        "sender": [supplier.name, *supplier.address_lines] if supplier else [],
        "addressee": [customer.name, *address],
        "date": written_on,
        "subject": letter.subject,
        "body": letter.body,
    }
