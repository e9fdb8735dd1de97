"""Sending the mail that is queued."""

from email.utils import formataddr, parseaddr
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.core.mail import EmailMessage, EmailMultiAlternatives
from django.core.mail.message import sanitize_address
from django.utils import timezone

from kestrel.brand.queries import current_brand
from kestrel.events.bus import Envelope, outside_subscriber
from kestrel.mail.attachments import make_attachments
from kestrel.mail.events import MailQueued
from kestrel.mail.framing import framed
from kestrel.mail.models import Mail
from kestrel.mail.smtp import NotAllowed, Undeliverable, hand_over

ERASED = "(Erased after sending: it held a link to log in with.)"


@outside_subscriber(
    "mail.send", to=[MailQueued], deadline_seconds=settings.EMAIL_TIMEOUT, batch_size=20
)
def send(event: MailQueued, envelope: Envelope) -> None:
    """A crash right after the server took a mail sends it again, with the same Message-ID."""
    queued = Mail.objects.filter(pk=event.mail_id, status=Mail.Status.QUEUED)
    if not settings.KESTREL_SMTP_URL:
        queued.update(status=Mail.Status.KEPT)
    elif mail := queued.first():
        began_at = timezone.now()
        try:
            hand_over(_message(mail))
        except (Undeliverable, NotAllowed) as error:
            if isinstance(error, NotAllowed) and not _others_were_taken_since_refusing(mail):
                queued.update(refused_at=timezone.now())
                raise
            queued.update(status=Mail.Status.FAILED, failure=str(error), refused_at=None)
        else:
            body = ERASED if mail.confidential else mail.body
            queued.update(status=Mail.Status.SENT, sent_at=began_at, body=body)


def _others_were_taken_since_refusing(mail: Mail) -> bool:
    """Then the server's objection is to this mail, which must not hold up the rest for ever."""
    sent = Mail.objects.filter(status=Mail.Status.SENT, created_at__gte=mail.created_at)
    return mail.refused_at is not None and sent.filter(sent_at__gt=mail.refused_at).exists()


def _can_be_encoded(address: str) -> bool:
    """A domain has an ASCII form, if it is a valid one; what comes before the @ has none."""
    try:
        sanitize_address(address, "utf-8")
    except ValueError:
        return False
    return address.rpartition("@")[0].isascii()


class _Message(EmailMultiAlternatives):
    def message(self) -> Any:
        """Left to choose a boundary, Python searches the attachments for it, which is slow."""
        whole = super().message()
        for part in whole.walk():
            if part.is_multipart():
                part.set_boundary(f"={uuid4().hex}=")
        return whole


def _message(mail: Mail) -> EmailMessage:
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
