"""Handing mail to the SMTP server."""

import smtplib
from email.utils import parseaddr

from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import timezone

from kestrel.events.bus import Envelope, Unavailable, outside_subscriber
from kestrel.mail.attachments import make_attachment
from kestrel.mail.events import MailQueued
from kestrel.mail.models import Mail

ERASED = "(Erased after sending: it held a link to log in with.)"


class Undeliverable(Exception):
    """Trying again would not help."""


@outside_subscriber("mail.send", to=[MailQueued])
def send(event: MailQueued, envelope: Envelope) -> None:
    """A crash right after the server took a mail sends it again, with the same Message-ID."""
    queued = Mail.objects.filter(pk=event.mail_id, status=Mail.Status.QUEUED)
    if not settings.KESTREL_SMTP_URL:
        queued.update(status=Mail.Status.KEPT)
    elif mail := queued.first():
        try:
            _hand_over(_message(mail))
        except Undeliverable as error:
            queued.update(status=Mail.Status.FAILED, failure=str(error))
        else:
            body = ERASED if mail.confidential else mail.body
            queued.update(status=Mail.Status.SENT, sent_at=timezone.now(), body=body)


def _message(mail: Mail) -> EmailMessage:
    if not mail.to:
        raise Undeliverable("The customer has no e-mail address.")
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
    return EmailMessage(
        mail.subject,
        mail.body,
        to=[mail.to],
        headers={"Message-ID": f"<{mail.pk}@{domain}>", "Auto-Submitted": "auto-generated"},
        attachments=[make_attachment(mail.attachment)] if mail.attachment else [],
    )


def _hand_over(message: EmailMessage) -> None:
    """A refusal of this one mail fails it (5xx) or has it retried (4xx); all else is an outage."""
    try:
        message.send()
    except (smtplib.SMTPRecipientsRefused, smtplib.SMTPDataError) as error:
        code, words = _answer_in(error)
        if code < 500:
            raise
        raise Undeliverable(f"The mail server said: {code} {words!r}") from error
    except OSError as error:
        raise Unavailable(f"The mail server takes no mail: {error!r}") from error


def _answer_in(error: smtplib.SMTPRecipientsRefused | smtplib.SMTPDataError) -> tuple[int, object]:
    if isinstance(error, smtplib.SMTPDataError):
        return error.smtp_code, error.smtp_error
    return next(iter(error.recipients.values()))
