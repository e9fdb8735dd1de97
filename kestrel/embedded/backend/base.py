"""Django's PostgreSQL backend, which also starts the private server when it is first needed."""

import atexit
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.backends.postgresql import base

from kestrel.embedded.server import DATABASE, PORT, USER, PrivateServer


@cache
def _private_server(home: Path) -> PrivateServer:
    server = PrivateServer(home, major=settings.KESTREL_POSTGRES_VERSION)
    atexit.register(server.leave)
    return server


class DatabaseWrapper(base.DatabaseWrapper):
    def get_connection_params(self) -> dict[str, Any]:
        if home := self.settings_dict.get("PRIVATE_IN"):
            server = _private_server(home)
            server.join()
            self.settings_dict.update(HOST=server.host, PORT=PORT, USER=USER, NAME=DATABASE)
        return super().get_connection_params()

    def chunked_cursor(self) -> Any:
        """A cursor on the server may not outlive its transaction: PgBouncer would lose it."""
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()
