"""The web server of `kestrel serve`."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from waitress.server import BaseWSGIServer, MultiSocketServer, create_server

from kestrel.core.refusals import Refusal

HOST = "127.0.0.1"
THREADS = 8


class UnusablePort(Refusal):
    pass


def claim(port: int) -> socket.socket:
    """Binds without listening, so that callers are turned away until all is ready."""
    if not 0 <= port <= 65535:
        raise UnusablePort(f"{port} is not a port; choose one from 1 to 65535.")
    claimed = socket.socket()
    claimed.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    with _refusing(port):
        claimed.bind((HOST, port))
    return claimed


def listen(claimed: socket.socket) -> BaseWSGIServer | MultiSocketServer:
    get_resolver().url_patterns  # noqa: B018 (imports the views now, not in the first request)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every short queue
    application = get_wsgi_application()
    with _refusing(claimed.getsockname()[1]):
        return create_server(
            application,
            sockets=[claimed],
            threads=THREADS,
            ident="Kestrel",
            connection_limit=500,
            asyncore_use_poll=True,
            recv_bytes=2**18,  # uploads are large; the default of 8 kB takes many more rounds
            inbuf_overflow=2**23,
            clear_untrusted_proxy_headers=False,  # settings/security.py says which are trusted
        )


@contextmanager
def _refusing(port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnusablePort(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from error
