"""A print run as one PDF."""

import re
from datetime import date
from io import BytesIO

from django.utils import translation
from django.utils.translation import gettext as _
from pypdf import PdfWriter

from apps.billing.documents.queries import draw_letter
from apps.billing.models import Supplier
from apps.desk.models import Envelope, PrintRun
from kestrel.core import qr
from kestrel.core.notation import day
from kestrel.core.refusals import Conflict
from kestrel.mail.attachments import Attachment, make_attachments

from .post import outdated_in

# The line under "Pay now", which nobody could type.
PAY_LINK = re.compile(r"^(https?://\S+/pay/\S+)$", re.MULTILINE)


class RunOutdated(Conflict):
    pass


def print_file(run: PrintRun, *, today: date) -> Attachment:
    """Each letter with its invoices behind it. Every one of those starts on a new sheet."""
    if not run.posted_on and (outdated := outdated_in(run, today=today)):
        raise RunOutdated(
            f"“{outdated[0]}” for {outdated[0].customer_id} no longer holds, or has to go"
            " elsewhere. Cancel this run and print again."
        )
    supplier, pdf = Supplier.objects.first(), PdfWriter()
    envelopes = run.envelopes.select_related("mail", "customer").order_by("pk")
    for number, envelope in enumerate(envelopes, 1):
        attached = make_attachments(envelope.mail.attachment)
        enclosed = [each for each in attached if each.content_type == "application/pdf"]
        code = next((each.content for each in attached if each.content_type == "image/png"), None)
        with translation.override(envelope.mail.language or envelope.customer.language):
            words = _words(envelope, run, supplier, enclosed, code)
        letter = draw_letter(words | {"mark": f"{run.pk}-{number}"})
        for document in [letter, *(each.content for each in enclosed)]:
            pdf.append(BytesIO(document), import_outline=False)
            if run.both_sides and len(pdf.pages) % 2:
                pdf.add_blank_page()
    pdf.write(file := BytesIO())
    return Attachment(f"letters-{run.pk}.pdf", file.getvalue(), "application/pdf")


def _words(
    envelope: Envelope,
    run: PrintRun,
    supplier: Supplier | None,
    enclosed: list[Attachment],
    transfer_code: bytes | None,
) -> dict[str, object]:
    sender = [supplier.name, *supplier.address_lines] if supplier else []
    parts = PAY_LINK.split(envelope.mail.body)
    names = ", ".join(each.filename.removesuffix(".pdf") for each in enclosed)
    return {
        "language": translation.get_language(),
        "sender": [*sender, *filter(None, [supplier.email, supplier.phone] if supplier else [])],
        "addressee": envelope.address.splitlines(),
        "references": [(_("Date"), day(run.post_on)), (_("Customer number"), envelope.customer_id)],
        "subject": envelope.mail.subject,
        "body": [
            _code(part, transfer_code) if place % 2 else part.strip()
            for place, part in enumerate(parts)
        ],
        "enclosed": _("Enclosed: %(names)s") % {"names": names} if names else "",
    }


def _code(link: str, transfer_code: bytes | None) -> dict[str, object]:
    if transfer_code:
        return {"image": list(transfer_code), "caption": _("Scan this with your banking app.")}
    return {"image": list(qr.png(link)), "caption": _("Scan this with your phone's camera.")}
