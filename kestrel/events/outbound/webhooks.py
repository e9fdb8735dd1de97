"""Posting a CloudEvent, signed and answered as Standard Webhooks describes."""

from datetime import timedelta
from http import HTTPStatus

from django.conf import settings
from django.utils import timezone
from standardwebhooks import Webhook
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from kestrel.core import http
from kestrel.events.messages import CONTENT_TYPE, Envelope, Gone, Unavailable
from kestrel.events.models import Destination
from kestrel.events.outbound.addresses import PrivateAddress, allowed_addresses

# These say that the receiver is busy or away, whatever the event.
BUSY = {429, 502, 503, 504}
LONGEST_RETRY_AFTER_SECONDS = 6 * 3600


class NotAccepted(Exception):
    pass


def send(destination: Destination, envelope: Envelope) -> None:
    """Only a 2xx counts. A redirect is not followed, since it could lead anywhere."""
    body, now = envelope.as_json(), timezone.now()
    headers = {
        "Content-Type": CONTENT_TYPE,
        "webhook-id": str(envelope.id),
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(destination.secret).sign(str(envelope.id), now, body.decode()),
    }
    if envelope.traceparent:
        headers["traceparent"] = envelope.traceparent
    try:
        answer = http.request(
            "POST",
            destination.url,
            seconds=settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS,
            headers=headers,
            body=body,
            addresses=allowed_addresses,
        )
    except (http.Unreachable, PrivateAddress) as error:
        raise Unavailable(str(error)) from error
    said = f"The receiver answered {answer.status}"
    if answer.status == HTTPStatus.GONE:
        raise Gone(f"{said}: it wants no more events.")
    wait = _retry_after(answer)
    if answer.status in BUSY or (wait and answer.status >= 400):
        asked = f", and asks to wait {wait.total_seconds():.0f} s" if wait else ""
        raise Unavailable(f"{said}{asked}.", retry_after=wait)
    if not 200 <= answer.status < 300:
        raise NotAccepted(f"{said}.")


def _retry_after(answer: http.Answer) -> timedelta:
    """The header holds seconds or a date."""
    try:
        seconds = Retry().parse_retry_after(answer.headers.get("Retry-After", "0"))
    except (InvalidHeader, ValueError, OverflowError):
        seconds = 0
    return timedelta(seconds=min(seconds, LONGEST_RETRY_AFTER_SECONDS))
