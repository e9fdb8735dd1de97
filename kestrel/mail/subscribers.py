"""Sending the mail that is queued."""

from django.conf import settings
from django.utils import timezone

from kestrel.events.bus import Envelope, outside_subscriber
from kestrel.mail.events import MailQueued
from kestrel.mail.message import message_of
from kestrel.mail.models import Mail
from kestrel.mail.smtp import NotAllowed, Undeliverable, hand_over, one_connection

ERASED = "(Erased after sending: it held a link to log in with.)"


@outside_subscriber(
    "mail.send",
    to=[MailQueued],
    deadline_seconds=settings.EMAIL_TIMEOUT,
    batch_size=20,
    around_batch=one_connection,
)
def send(event: MailQueued, envelope: Envelope) -> None:
    """A crash right after the server took a mail sends it again, with the same Message-ID."""
    queued = Mail.objects.filter(pk=event.mail_id, status=Mail.Status.QUEUED)
    if not settings.KESTREL_SMTP_URL:
        queued.update(status=Mail.Status.KEPT)
    elif mail := queued.first():
        began_at = timezone.now()
        try:
            hand_over(message_of(mail))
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
