"""The `db` fixture. It commits for real: a wrapping transaction would hide the bus's races."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection, connections, transaction


@pytest.fixture(scope="session")
def reset_database(django_db_setup, django_db_blocker):
    """Puts every table back as the migrations left it; much quicker than TRUNCATE."""
    with django_db_blocker.unblock(), connection.cursor() as cursor:
        cursor.execute("CREATE SCHEMA migrated")
        tables = [t for t in connection.introspection.table_names() if t != "django_migrations"]
        statements = [f'DELETE FROM "{table}"' for table in tables]
        for table in tables:
            cursor.execute(f'SELECT 1 FROM "{table}" LIMIT 1')
            if cursor.rowcount:
                cursor.execute(f'CREATE TABLE migrated."{table}" AS TABLE "{table}"')
                statements.append(f'INSERT INTO "{table}" TABLE migrated."{table}"')

    def reset():
        with transaction.atomic(), connection.cursor() as cursor:
            # As a replica, so that neither foreign keys nor the append-only triggers object.
            cursor.execute("SET LOCAL session_replication_role = replica")
            cursor.connection.execute(";".join(statements))

    return reset


@pytest.fixture
def db(reset_database, django_db_blocker):
    with django_db_blocker.unblock():
        yield
        connection.close_if_unusable_or_obsolete()
        reset_database()


@pytest.fixture
def transactional_db(db):
    """What pytest-django's `live_server` asks for."""


def in_thread(work):
    """Starts `work` on a database connection of its own, and returns its future."""

    def run():
        try:
            return work()
        finally:
            connections.close_all()

    pool = ThreadPoolExecutor(1)
    future = pool.submit(run)
    pool.shutdown(wait=False)
    return future


def at_once(*works):
    """Runs these together, each on its own connection, and returns their results."""
    start = Barrier(len(works))

    def on_signal(work):
        connection.ensure_connection()
        start.wait(30)
        return work()

    futures = [in_thread(lambda work=work: on_signal(work)) for work in works]
    return [future.result(120) for future in futures]
