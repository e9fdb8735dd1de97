"""Django's PostgreSQL backend, which also starts the private server when it is first needed."""

import atexit
import time
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import psycopg
from django.conf import settings
from django.db.backends.postgresql import base

from kestrel.core.refusals import Refusal
from kestrel.embedded.server import DATABASE, PATIENCE_SECONDS, PORT, USER, PrivateServer

RETRY_SECONDS = 2


class Keeper:
    """Once the server has been up, its absence is an outage like that of any other database.

    So a thread waits only briefly for it, and those right behind it are told at once.
    """

    def __init__(self, home: Path) -> None:
        self.server = PrivateServer(home, major=settings.KESTREL_POSTGRES_VERSION)
        self.lock, self.has_been_up, self.retry_at, self.failure = Lock(), False, 0.0, ""
        atexit.register(self.server.leave)

    def host(self) -> str:
        with self.lock:
            if time.monotonic() >= self.retry_at:
                try:
                    self.server.join(
                        patience=RETRY_SECONDS if self.has_been_up else PATIENCE_SECONDS
                    )
                except Refusal as refusal:
                    if not self.has_been_up:
                        raise
                    self.retry_at, self.failure = time.monotonic() + RETRY_SECONDS, str(refusal)
                else:
                    self.has_been_up = True
                    return self.server.host
            raise psycopg.OperationalError(self.failure)


_keeper = cache(Keeper)


class DatabaseWrapper(base.DatabaseWrapper):
    def get_connection_params(self) -> dict[str, Any]:
        if home := self.settings_dict.get("PRIVATE_IN"):
            self.settings_dict.update(
                HOST=_keeper(home).host(), PORT=PORT, USER=USER, NAME=DATABASE
            )
        return super().get_connection_params()

    def chunked_cursor(self) -> Any:
        """A cursor on the server may not outlive its transaction: PgBouncer would lose it."""
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()
