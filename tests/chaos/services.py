"""The mail server and a webhook's receiver. They keep what they take, and misbehave on request."""

import asyncio
import email
import json
import time
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Event

from aiosmtpd.controller import Controller

from tests.events.receiver import receiving
from tests.support.processes import free_port


class Service:
    def __init__(self):
        self.taken = []
        self._tricks = SimpleQueue()

    def misbehave(self, trick):
        """In the next call. Returns whether one came, once Kestrel has had its answer or left."""
        self._tricks.put((trick, over := Event()))
        return over.wait(10) or self._next_trick()[0] is None

    def _next_trick(self):
        try:
            return self._tricks.get_nowait()
        except Empty:
            return None, Event()


class MailServer(Service):
    """A trick is an SMTP answer, "drip", or "silence" after taking the mail."""

    def __init__(self):
        super().__init__()
        self._refused = set()

    @contextmanager
    def running(self):
        server = Controller(self, "127.0.0.1", free_port(), server_hostname="localhost")
        server.start()
        self.url = f"smtp://127.0.0.1:{server.port}"
        try:
            yield self
        finally:
            server.stop()

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        trick, over = self._next_trick()
        mail_id = email.message_from_bytes(envelope.content)["Message-ID"][1:].partition("@")[0]
        try:
            if trick in (None, "silence"):
                self.taken.append(mail_id)
            while trick in ("drip", "silence"):  # until Kestrel hangs up, which cancels this
                await asyncio.sleep(0.2)
                if trick == "drip":
                    await server.push("250-wait")
            if trick and mail_id in self._refused:
                return "421 Busy"  # a second 530 among mail that goes through would fail this one
            self._refused.update([mail_id] if trick else [])
            return trick or "250 OK"
        finally:
            over.set()


class Receiver(Service):
    """A trick is a status, "drip", or "silence" after taking the event."""

    @contextmanager
    def running(self):
        with receiving() as server:
            server.answer, self.url = self._answer, server.url
            yield self

    def _answer(self, request):
        trick, over = self._next_trick()
        with suppress(OSError, ValueError):  # Kestrel has hung up, or was killed while it posted
            if trick in (None, "silence"):
                event = json.loads(request.body)
                self.taken.append((event["subject"], event["id"]))
            if trick == "silence":
                request.rfile.read()
            elif trick == "drip":
                request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Wait: ")
                while request.wfile.write(b"."):
                    time.sleep(0.2)
            else:
                wait = "Retry-After: 1\r\n" if trick == 429 else ""
                request.wfile.write(f"HTTP/1.1 {trick or 200} \r\n{wait}\r\n".encode())
        over.set()
