"""Statements with their values bound on the server, which is what makes large arrays cheap."""

from enum import IntEnum
from typing import Any

import msgspec
import psycopg
from django.db import connection


class Lock(IntEnum):
    """Kinds of advisory lock. All end with their transaction, so PgBouncer can pool them."""

    PARTITION = 7001
    FEED = 7002
    SUBSCRIPTIONS = 7003


def run(statement: str, **values: Any) -> list[tuple[Any, ...]]:
    """Runs in Django's connection and transaction, and returns the rows, if there are any."""
    connection.ensure_connection()
    wrap = connection.make_debug_cursor if connection.queries_logged else connection.make_cursor
    with connection.wrap_database_errors:
        binary = psycopg.Cursor(connection.connection)
    binary.format = psycopg.pq.Format.BINARY
    with wrap(binary) as cursor:  # type: ignore[arg-type]
        cursor.execute(statement, {name: _bound(value) for name, value in values.items()})
        return binary.fetchall() if binary.description else []


def _bound(value: Any) -> Any:
    """A list as PostgreSQL's array literal, which psycopg takes several times as long to write."""
    if not isinstance(value, list) or not value or isinstance(value[0], bytes):
        return value
    elements = [
        "NULL" if each is None else _quoted(each) if isinstance(each, str) else f"{each}"
        for each in msgspec.to_builtins(value)  # dates, instants and UUIDs become text
    ]
    return "{" + ",".join(elements) + "}"


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


def lock(kind: Lock, number: int = 0) -> None:
    run("SELECT pg_advisory_xact_lock(%(kind)s, %(number)s::int)", kind=kind.value, number=number)
