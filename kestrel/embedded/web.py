"""The web server of `kestrel serve`."""

import asyncio
import resource
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import uvicorn
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from kestrel.core import health, limits
from kestrel.core.problems import problem
from kestrel.core.refusals import Refusal
from kestrel.embedded.gateway import Gateway

HOST = "127.0.0.1"
OPEN_FILES = 65_536
GRACE_SECONDS = 5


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


def listen(claimed: socket.socket) -> Callable[[], bool]:
    """Callers now wait. What this returns answers them until SIGINT or SIGTERM, and then says
    whether every request has ended."""
    get_resolver().url_patterns  # noqa: B018 (imports the views now, not in the first request)
    health.disks()  # settles the temporary folder: once it is full, Python would pick another
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(OPEN_FILES, hard)), hard))
    gateway = Gateway(get_wsgi_application())
    config = uvicorn.Config(
        gateway,
        loop="uvloop",
        http=Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,  # settings/security.py says which are trusted
        timeout_keep_alive=settings.KESTREL_CLIENT_TIMEOUT_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    with _refusing(claimed.getsockname()[1]):
        claimed.listen(config.backlog)

    def run() -> bool:
        with suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has stopped
            uvicorn.Server(config).run([claimed])
        return not gateway.busy

    return run


class Connection(HttpToolsProtocol):
    """Adds what uvicorn lacks: an end to headers that never end, and to answers nobody reads."""

    _deadline: asyncio.TimerHandle | None = None
    _header_bytes = 0
    _is_refused = False
    url = b""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait_for_client()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._deadline:
            self._deadline.cancel()

    def data_received(self, data: bytes) -> None:
        if not self._is_refused:
            self._header_bytes += len(data)
            super().data_received(data)
            if self._header_bytes > limits.HEADER_BYTES.most:
                self._refuse(431, limits.HEADER_BYTES)

    def send_400_response(self, msg: str) -> None:
        if len(self.url) > limits.ADDRESS_BYTES.most:  # the limit is the parser's own
            self._refuse(414, limits.ADDRESS_BYTES)
        else:
            super().send_400_response(msg)

    def on_headers_complete(self) -> None:
        self._header_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._wait_for_client()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._wait_for_client()

    def shutdown(self) -> None:
        """Then no answer is the true one: uvicorn's 500 would deny work that may yet be stored."""
        super().shutdown()
        self.loop.call_later(GRACE_SECONDS, self.transport.abort)

    def _refuse(self, status: int, limit: limits.Limit) -> None:
        """It reads on until the client is shed: to hang up now would lose it the answer."""
        if not self._is_refused and not self.transport.is_closing():
            self._is_refused, answer = True, problem(status, "too_large", str(limit))
            answer["Content-Length"], answer["Connection"] = len(answer.content), "close"
            self.transport.write(STATUS_LINE[status] + answer.serialize())
            self.transport.write_eof()

    def _wait_for_client(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(self.timeout_keep_alive, self._shed)

    def _shed(self) -> None:
        if not self.cycle or self.cycle.response_complete or self.flow.write_paused:
            self.transport.abort()


@contextmanager
def _refusing(port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnusablePort(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from error
