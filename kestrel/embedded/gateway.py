"""Between the web server's event loop and Django's threads, so that no thread waits for a client.

Django gets a request before its large body has come. Whatever it refuses without reading, such as
a missing token or a declared size, is answered then. If it does read, the request is broken off,
and asked again once the body is there. So a view reads its body before it changes anything.
An upload that finds a meter locked is rolled back, and asked again until its client leaves.

An answer is made a piece at a time, each when the client has taken the one before.
"""

import asyncio
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from contextvars import Context
from threading import get_ident
from typing import Any, NoReturn, TypeVar

from django.conf import settings
from django.db import close_old_connections, connection
from uvicorn._types import ASGIReceiveCallable, ASGISendCallable, HTTPScope

from kestrel.core.limits import MB
from kestrel.core.refusals import DiskFull
from kestrel.embedded.locks import Locked, waiting_briefly

Result = TypeVar("Result")
Application = Callable[[Any, Any], Iterable[bytes]]

SMALL_BODY = 64 * 1024  # has usually come with the headers
PIECE = 256 * 1024
LINGER_SECONDS = 10
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.02, 2
LENGTH, CLOSE = b"content-length", (b"connection", b"close")

# Each kind of work has threads of its own, and so waits only for its own kind.
THREADS = {"meters": 8, "locked meters": 2, "pages": 8, "files": 2, "downloads": 1}
METERS = re.compile(r"\w+ (/api/v1/((register-)?readings|meter-exchanges|telegrams)|/healthz)$")
FILES = re.compile(
    r"POST .*/(imports|meterfile|own-year|takeovers?|comparisons?|bank-?statements?)\b"
    r"|GET .*/(export|auditfile/?)$"
)


class BodyNeeded(BaseException):
    """Not an `Exception`, so that it passes every handler of errors."""


class ClientTooSlow(Exception):
    """Or gone."""


class Body:
    """A request's body, as far as it has come."""

    def __init__(self, receive: ASGIReceiveCallable, declared: int | None) -> None:
        self.receive, self.declared = receive, declared  # a chunked one declares no size
        self.file = tempfile.SpooledTemporaryFile(8 * MB)  # noqa: SIM115
        self.size, self.is_whole, self.has_no_room = 0, declared == 0, False

    async def take(self, size: int) -> None:
        """Until it has this size, or ends. Every `SMALL_BODY` bytes give the client more time."""
        while self.size < size and not self.is_whole and not self.has_no_room:
            goal = self.size + SMALL_BODY
            try:
                async with asyncio.timeout(settings.KESTREL_CLIENT_TIMEOUT_SECONDS):
                    while self.size < goal and not self.is_whole:
                        self.size += self.file.write(await self._next())
                self.file.flush()
            except TimeoutError:
                raise ClientTooSlow from None
            except OSError:
                self.has_no_room = True

    async def discard_rest(self) -> None:
        """To hang up on a client that is still sending would lose it the answer."""
        with suppress(TimeoutError, ClientTooSlow):
            async with asyncio.timeout(LINGER_SECONDS):
                while not self.is_whole:
                    await self._next()

    def as_environ(self) -> dict[str, object]:
        stream: object = self
        if self.is_whole and not self.has_no_room:
            self.file.seek(0)
            stream = self.file
        return {"wsgi.input": stream, "CONTENT_LENGTH": str(self.declared or self.size)}

    def read(self, size: int = -1) -> NoReturn:
        raise DiskFull if self.has_no_room else BodyNeeded

    readline = read

    def close(self) -> None:
        with suppress(OSError):  # it writes what it has buffered
            self.file.close()

    async def _next(self) -> bytes:
        message = await self.receive()
        if message["type"] != "http.request":
            raise ClientTooSlow
        self.is_whole = not message["more_body"]
        return message["body"]


class Answer:
    """Django's answer, which is made in its threads."""

    def __init__(self, application: Application, environ: dict[str, object]) -> None:
        self._response = application(environ, self._start)
        self._chunks = iter(self._response)
        self.is_done = False
        self.make_piece()

    def _start(self, status: str, headers: list[tuple[str, str]]) -> None:
        self.status = int(status[:3])
        self.headers = [(k.lower().encode(), v.strip().encode("latin-1")) for k, v in headers]

    def make_piece(self) -> None:
        self.piece = bytearray()
        for chunk in self._chunks:
            self.piece += chunk
            # The next piece may fall to another thread, and a transaction cannot move.
            if len(self.piece) >= PIECE and not connection.in_atomic_block:
                return
        self.close()

    def close(self) -> None:
        self.is_done = True
        self._response.close()  # type: ignore[attr-defined]


class Gateway:
    def __init__(self, application: Application) -> None:
        self.application = application
        self.pools = {name: ThreadPoolExecutor(size, name) for name, size in THREADS.items()}
        self.busy: set[int] = set()  # the threads that are at work

    async def __call__(
        self, scope: HTTPScope, receive: ASGIReceiveCallable, send: ASGISendCallable
    ) -> None:
        environ, context = _environ(scope), Context()
        chunked = "HTTP_TRANSFER_ENCODING" in environ
        declared = None if chunked else int(environ.get("CONTENT_LENGTH", 0))
        # It is cancelled only when the server stops, which has hung up on the client by then.
        with closing(Body(receive, declared)) as body, suppress(asyncio.CancelledError):
            try:
                answer = await self._ask(environ, body, context)
            except ClientTooSlow:
                await _start(send, 408, [(LENGTH, b"0"), CLOSE])
            else:
                await self._tell(answer, body, context, send)
            await send({"type": "http.response.body"})  # type: ignore[arg-type, misc]

    async def _ask(self, environ: dict[str, Any], body: Body, context: Context) -> Answer:
        if (body.declared or 0) <= SMALL_BODY:
            await body.take(SMALL_BODY + 1)
        line, meta = f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}", environ.copy()
        pause = 0.0
        while True:
            kind = "locked meters" if pause else _kind(line, body)
            ask = _ask_for_meters if kind.endswith("meters") else Answer
            meta |= environ | body.as_environ()  # what middleware has noted in it stays
            try:
                return await self._run(kind, context, ask, self.application, meta)
            except BodyNeeded:
                await body.take(body.declared + 1 if body.declared else body.size * 3 // 2)
            except Locked:
                pause = min(pause * 1.5 + FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
                with suppress(TimeoutError):
                    await asyncio.wait_for(_hang_up(body.receive), pause)
                    # Stored later, it could undo a correction that was sent since.
                    raise ClientTooSlow from None

    async def _tell(
        self, answer: Answer, body: Body, context: Context, send: ASGISendCallable
    ) -> None:
        headers = answer.headers + ([] if body.is_whole else [CLOSE])
        if answer.is_done and answer.status not in (204, 304) and LENGTH not in dict(headers):
            headers.append((LENGTH, b"%d" % len(answer.piece)))
        await _start(send, answer.status, headers)
        await _write(send, answer.piece)
        if not answer.is_done:
            hung_up = asyncio.create_task(_hang_up(body.receive))
            try:
                while not answer.is_done and not hung_up.done():
                    await self._run("downloads", context, _go_on, answer)
                    await _write(send, answer.piece)
            finally:
                hung_up.cancel()
            if not answer.is_done:
                await self._run("downloads", context, answer.close)
        else:
            await body.discard_rest()

    async def _run(
        self, kind: str, context: Context, work: Callable[..., Result], *arguments: object
    ) -> Result:
        """The context holds the request's language, whichever thread does the work."""

        def run() -> Result:
            self.busy.add(get_ident())
            try:
                return context.run(work, *arguments)
            finally:
                self.busy.remove(get_ident())

        return await asyncio.get_running_loop().run_in_executor(self.pools[kind], run)


def _kind(line: str, body: Body) -> str:
    is_large = body.is_whole and body.size > MB
    if METERS.match(line) and not (is_large and line.endswith("telegrams")):
        return "meters"
    return "files" if is_large or (body.is_whole and FILES.match(line)) else "pages"


def _ask_for_meters(application: Application, environ: dict[str, object]) -> Answer:
    with connection.execute_wrapper(waiting_briefly):
        return Answer(application, environ)


def _go_on(answer: Answer) -> None:
    close_old_connections()  # as at the start of a request
    answer.make_piece()


def _environ(scope: HTTPScope) -> dict[str, Any]:
    host, port = scope["server"] or ("", 0)
    environ = {
        "REQUEST_METHOD": scope["method"],
        "PATH_INFO": scope["path"].encode().decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "SERVER_NAME": host,
        "SERVER_PORT": str(port),
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "wsgi.url_scheme": "http",
        "wsgi.errors": sys.stderr,
    }
    values: dict[str, list[str]] = {}
    for name, value in scope["headers"]:
        if b"_" not in name:  # or X_Forwarded_Proto could pass for the proxy's own header
            key = name.decode("latin-1").upper().replace("-", "_")
            key = key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"
            values.setdefault(key, []).append(value.decode("latin-1"))
    return environ | {key: ", ".join(each) for key, each in values.items()}


async def _start(send: ASGISendCallable, status: int, headers: list[tuple[bytes, bytes]]) -> None:
    await send({"type": "http.response.start", "status": status, "headers": headers})


async def _write(send: ASGISendCallable, content: bytearray) -> None:
    for start in range(0, len(content), PIECE):
        part = bytes(content[start : start + PIECE])
        await send({"type": "http.response.body", "body": part, "more_body": True})


async def _hang_up(receive: ASGIReceiveCallable) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
