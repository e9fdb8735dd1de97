"""A request to another system: one deadline, and no retry, redirect or proxy."""

import ssl
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from functools import cache
from http.client import HTTPException
from threading import Event
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import ConnectTimeoutError, HTTPError

from kestrel.core.deadlines import call_within, hang_up_at_deadline

_tls = cache(ssl.create_default_context)


class Unreachable(Exception):
    """Nothing was sent."""


class NoAnswer(Exception):
    """The request may have arrived."""


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


def request(
    method: str,
    url: str,
    *,
    seconds: float,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    read: int = 0,
    addresses: Callable[[str], Sequence[str]] = lambda host: [host],
    tls: ssl.SSLContext | None = None,
) -> Answer:
    """It reads `read` bytes of the answer at most. Of the URL, an error quotes only the host."""
    parts, connected = urlsplit(url), Event()
    target = (parts.path or "/") + (parts.query and f"?{parts.query}")
    sent = {"Host": parts.netloc, "User-Agent": "Kestrel", **(headers or {})}

    def exchange() -> Answer:
        with closing(_connect(parts, addresses(parts.hostname or ""), seconds, tls)) as connection:
            hang_up_at_deadline(connection.sock)
            connected.set()
            connection.timeout = seconds
            connection.request(method, target, body, sent, preload_content=False)
            with connection.getresponse() as answer:
                return Answer(answer.status, answer.headers, answer.read(read) if read else b"")

    try:
        return call_within(seconds, exchange)
    except (OSError, HTTPError, HTTPException) as error:
        if connected.is_set():
            raise NoAnswer(f"{parts.netloc} gave no HTTP answer within {seconds:g} s.") from None
        raise Unreachable(f"{parts.netloc} cannot be reached: {error.__cause__ or error}") from None


def _connect(
    url: SplitResult, addresses: Sequence[str], seconds: float, tls: ssl.SSLContext | None
) -> HTTPConnection:
    """To the first address that answers within its share of the time."""
    share = seconds / len(addresses)

    def connect(address: str) -> HTTPConnection:
        connection = HTTPConnection(address, url.port or 80, timeout=share)
        if url.scheme == "https":
            connection = HTTPSConnection(
                address,
                url.port or 443,
                timeout=share,
                server_hostname=url.hostname,
                ssl_context=tls or _tls(),
            )
        connection.connect()
        return connection

    for address in addresses[:-1]:
        with suppress(ConnectTimeoutError):  # which a refused connection is too
            return connect(address)
    return connect(addresses[-1])
