"""Sending the mail that is queued."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.utils import timezone

from kestrel.brand.queries import one_brand
from kestrel.core.sql import run
from kestrel.events.bus import Envelope, outside_subscriber
from kestrel.mail.events import MailQueued
from kestrel.mail.message import message_of
from kestrel.mail.models import Mail
from kestrel.mail.smtp import NotAllowed, Undeliverable, hand_over, one_connection

ERASED = "(Erased after sending: it held a link to log in with.)"
# In SQL, since the ORM would take longer to write these statements than PostgreSQL to run them.
STILL_QUEUED = "id = %(id)s AND status = 'queued'"


@contextmanager
def _batch() -> Iterator[None]:
    with one_brand(), one_connection():
        yield


@outside_subscriber(
    "mail.send",
    to=[MailQueued],
    deadline_seconds=settings.EMAIL_TIMEOUT,
    batch_size=20,
    around_batch=_batch,
)
def send(event: MailQueued, envelope: Envelope) -> None:
    """A crash right after the server took a mail sends it again, with the same Message-ID."""
    if not settings.KESTREL_SMTP_URL:
        _note(event, status=Mail.Status.KEPT)
    elif mail := _queued(event):
        began_at = timezone.now()
        try:
            hand_over(message_of(mail))
        except (Undeliverable, NotAllowed) as error:
            if isinstance(error, NotAllowed) and not _others_were_taken_since_refusing(mail):
                _note(event, refused_at=timezone.now())
                raise
            _note(event, status=Mail.Status.FAILED, failure=str(error), refused_at=None)
        else:
            body = ERASED if mail.confidential else mail.body
            _note(event, status=Mail.Status.SENT, sent_at=began_at, body=body)


def _queued(event: MailQueued) -> Mail | None:
    found = Mail.objects.raw(f"SELECT * FROM mail_mail WHERE {STILL_QUEUED}", {"id": event.mail_id})
    return next(iter(found), None)


def _note(event: MailQueued, **changes: object) -> None:
    columns = ", ".join(f"{name} = %({name})s" for name in changes)
    run(f"UPDATE mail_mail SET {columns} WHERE {STILL_QUEUED}", id=event.mail_id, **changes)


def _others_were_taken_since_refusing(mail: Mail) -> bool:
    """Then the server's objection is to this mail, which must not hold up the rest for ever."""
    sent = Mail.objects.filter(status=Mail.Status.SENT, created_at__gte=mail.created_at)
    return mail.refused_at is not None and sent.filter(sent_at__gt=mail.refused_at).exists()
