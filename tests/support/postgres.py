"""The server that holds the test databases: DATABASE_URL's, or else a private one."""

import os
from urllib.parse import urlencode

import pytest
from django.conf import settings
from django.db import connection

from kestrel.embedded.server import DATABASE, PORT, USER, PrivateServer

NOT_DURABLE = ["fsync=off", "synchronous_commit=off", "full_page_writes=off"]


@pytest.fixture(scope="session")
def django_db_modify_db_settings(tmp_path_factory):
    """Each xdist worker has a server of its own, so none waits for another."""
    database = settings.DATABASES["default"]
    database.setdefault("TEST", {})["NAME"] = f"test_kestrel_{os.getpid()}"
    server = PrivateServer(
        tmp_path_factory.mktemp("db"),
        major=settings.KESTREL_POSTGRES_VERSION,
        options=[*NOT_DURABLE, "wal_level=logical"],
    )
    if not os.environ.get("DATABASE_URL"):
        server.join()
        database.update(HOST=server.host, PORT=PORT, USER=USER, NAME=DATABASE)
    yield
    server.leave()


def url_of(*, name, **parameters):
    given = {key: value for key, value in parameters.items() if value}
    return f"postgres:///{name}?{urlencode(given)}"


@pytest.fixture
def database_url(db):
    """The test database, as DATABASE_URL for another process."""
    given = connection.get_connection_params()
    address = {key: given.get(key) for key in ["host", "port", "user", "password"]}
    return url_of(name=given["dbname"], **address)
