"""A stored mail as the message that leaves, with its frame and its attachments."""

from base64 import b64encode
from copy import copy
from dataclasses import dataclass
from email.utils import formataddr, parseaddr
from secrets import token_bytes, token_hex
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage, EmailMultiAlternatives
from django.core.mail.message import sanitize_address

from kestrel.brand.queries import current_brand
from kestrel.mail.attachments import make_attachments
from kestrel.mail.framing import framed
from kestrel.mail.models import Mail
from kestrel.mail.smtp import Undeliverable

LINE = 76  # of base64, by RFC 2045


def message_of(mail: Mail) -> EmailMessage:
    if not mail.to:
        raise Undeliverable("The customer has no e-mail address.")
    if not _can_be_encoded(mail.to):
        raise Undeliverable("The e-mail address is not one that mail can be sent to.")
    brand, sender = current_brand(), parseaddr(settings.DEFAULT_FROM_EMAIL)[1]
    subject, text, html = framed(mail, brand)
    domain = sender.rpartition("@")[2]
    return _Message(
        subject,
        text,
        from_email=formataddr((brand.name, sender)) if brand else None,
        alternatives=[(html, "text/html")] if html else None,
        to=[mail.to],
        headers={"Message-ID": f"<{mail.pk}@{domain}>", "Auto-Submitted": "auto-generated"},
        attachments=make_attachments(mail.attachment),
    )


def _can_be_encoded(address: str) -> bool:
    """A domain has an ASCII form, if it is a valid one; what comes before the @ has none."""
    try:
        sanitize_address(address, "utf-8")
    except ValueError:
        return False
    return address.rpartition("@")[0].isascii()


class _Message(EmailMultiAlternatives):
    def message(self) -> Any:
        """Python goes over every line of an attachment several times, which is slow.

        So it writes the message with a mark for each file, and the files then take their places.
        """
        outline, files = copy(self), {}
        outline.attachments = []
        for name, content, content_type in self.attachments:
            if isinstance(content, bytes):
                outline.attach(name, mark := token_bytes(24), content_type)
                files[b64encode(mark)] = b64encode(content)
            else:
                outline.attach(name, content, content_type)
        whole = EmailMultiAlternatives.message(outline)
        for part in whole.walk():
            if part.is_multipart():  # left to choose one, Python compiles a pattern to look for it
                part.set_boundary(f"={token_hex(16)}=")
        return _FilledIn(whole, files)


@dataclass(frozen=True)
class _FilledIn:
    """As much of a message as Django's backends use."""

    outline: Any
    # In base64, by their marks.
    files: dict[bytes, bytes]

    def get_charset(self) -> object:
        return self.outline.get_charset()

    def as_bytes(self, linesep: str = "\n") -> bytes:
        written: bytes = self.outline.as_bytes(linesep=linesep)
        for mark, content in self.files.items():
            lines = [content[at : at + LINE] for at in range(0, len(content), LINE)]
            written = written.replace(mark, linesep.encode().join(lines), 1)
        return written
