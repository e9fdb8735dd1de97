"""Posting a CloudEvent, signed as Standard Webhooks describes."""

import socket
import ssl
from contextlib import closing, suppress
from functools import cache
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from threading import Timer
from urllib.parse import SplitResult, urlsplit

from django.conf import settings
from django.utils import timezone
from standardwebhooks import Webhook

from kestrel.events.messages import CONTENT_TYPE, Envelope, Unavailable
from kestrel.events.models import Destination
from kestrel.events.outbound.addresses import PrivateAddress, allowed_addresses

# These say that the receiver is busy or away, whatever the event.
AWAY = {HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE}

_tls = cache(ssl.create_default_context)


class NotAccepted(Exception):
    pass


def send(destination: Destination, envelope: Envelope) -> None:
    """Only a 2xx counts. A redirect is not followed, since it could lead anywhere."""
    body, now, url = envelope.as_json(), timezone.now(), urlsplit(destination.url)
    headers = {
        "Host": url.netloc,
        "User-Agent": "Kestrel",
        "Content-Type": CONTENT_TYPE,
        "webhook-id": str(envelope.id),
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(destination.secret).sign(str(envelope.id), now, body.decode()),
    }
    if envelope.traceparent:
        headers["traceparent"] = envelope.traceparent
    try:
        connection = _connect(url)
    except (OSError, PrivateAddress) as error:
        raise Unavailable(f"{url.netloc} cannot be reached: {error}") from error
    with closing(connection):
        status = _post(connection, url, body, headers)
    if not 200 <= status < 300:
        raise (Unavailable if status in AWAY else NotAccepted)(f"{url.netloc} answered {status}.")


def _connect(url: SplitResult) -> socket.socket:
    addresses = allowed_addresses(url)
    timeout = settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS
    while True:
        try:
            connection = socket.create_connection(addresses[0], timeout / len(addresses))
            break
        except OSError:
            addresses, timeout = addresses[1:], timeout - timeout / len(addresses)
            if not addresses:
                raise
    connection.settimeout(settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS)
    if url.scheme == "https":
        return _tls().wrap_socket(connection, server_hostname=url.hostname)
    return connection


def _post(connection: socket.socket, url: SplitResult, body: bytes, headers: dict[str, str]) -> int:
    def hang_up() -> None:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    # A socket's timeout starts again with every byte, so alone it does not stop a trickle.
    seconds = settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS
    deadline = Timer(seconds, hang_up)
    http = HTTPConnection(url.netloc)
    http.sock = connection
    deadline.start()
    try:
        http.request("POST", (url.path or "/") + (url.query and f"?{url.query}"), body, headers)
        with http.getresponse() as response:
            return response.status
    except (OSError, HTTPException) as error:
        raise NotAccepted(f"{url.netloc} gave no HTTP answer within {seconds:g} s.") from error
    finally:
        deadline.cancel()
