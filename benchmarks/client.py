"""A program that talks to `kestrel serve`, over one connection."""

import sys
import time
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

import msgspec
import psycopg
from django.db import connection

POLL_SECONDS = 0.02


class Client:
    def __init__(self, url: str, token: str, database: psycopg.Connection | None = None) -> None:
        """`database` is the server's, if that is not the one that Django is on here."""
        self._database = database
        self._connection = HTTPConnection(urlsplit(url).netloc)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def get(self, path: str) -> Any:
        return self._ask("GET", path, None)

    def put(self, path: str, body: object) -> Any:
        return self._ask("PUT", path, msgspec.json.encode(body))

    def post(self, path: str, body: object) -> Any:
        """Takes JSON that is ready, so that making it is not timed, or what can become JSON."""
        ready = body if isinstance(body, bytes) else msgspec.json.encode(body)
        return self._ask("POST", path, ready)

    def settle(self) -> None:
        """Returns when every subscriber has finished.

        Asking /status all the time would itself slow Kestrel down, so the queue is watched between.
        """
        while (status := self.get("/status"))["pending"]:
            if status["dead"] or any(each["error"] for each in status["subscribers"]):
                sys.exit(f"A subscriber fails: {status}")
            ask_again_at = time.perf_counter() + 1
            while self._has_deliveries() and time.perf_counter() < ask_again_at:
                time.sleep(POLL_SECONDS)

    def reconnect(self) -> None:
        """After a long pause, in which the server may have hung up."""
        self._connection.close()

    def _has_deliveries(self) -> bool:
        with (self._database or connection).cursor() as cursor:
            cursor.execute("SELECT EXISTS (SELECT FROM events_delivery)")
            return bool(cursor.fetchone()[0])

    def _ask(self, method: str, path: str, body: bytes | None) -> Any:
        self._connection.request(method, f"/api/v1{path}", body, self._headers)
        response = self._connection.getresponse()
        answer = response.read()
        if response.status not in (200, 201, 202):
            sys.exit(f"{method} {path} got {response.status}: {answer[:500]!r}")
        return msgspec.json.decode(answer)
