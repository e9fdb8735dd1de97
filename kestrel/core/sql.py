"""Statements with their values bound on the server, which is what makes large arrays cheap."""

import struct
from collections.abc import Iterable
from enum import IntEnum
from typing import Any

import msgspec
import psycopg
from django.db import InterfaceError, InternalError, OperationalError, connection
from django.db.models.expressions import RawSQL
from psycopg.adapt import Dumper

FEW = 20

_one_per_line = msgspec.json.Encoder().encode_lines


class Lock(IntEnum):
    """Kinds of advisory lock. All end with their transaction, so PgBouncer can pool them."""

    PARTITION = 7001
    FEED = 7002
    SUBSCRIPTIONS = 7003
    EVENT_DAYS = 7004
    MARKET_CONNECTION = 7010


class _Blobs(list[bytes]):
    pass


class _BlobsDumper(Dumper):
    """A `bytea[]` in PostgreSQL's binary form: a header, and each element after its length."""

    format, oid = psycopg.pq.Format.BINARY, psycopg.postgres.types["bytea"].array_oid

    def dump(self, obj: _Blobs) -> bytes:
        parts = [b""] * (2 * len(obj))
        parts[0::2], parts[1::2] = map(struct.Struct("!i").pack, map(len, obj)), obj
        element = psycopg.postgres.types["bytea"].oid
        return b"".join([struct.pack("!5i", 1, 0, element, len(obj), 1), *parts])


def run(statement: str, /, **values: Any) -> list[tuple[Any, ...]]:
    """Runs in Django's connection and transaction, and returns the rows, if there are any."""
    connection.ensure_connection()
    wrap = connection.make_debug_cursor if connection.queries_logged else connection.make_cursor
    with connection.wrap_database_errors:
        binary = psycopg.Cursor(connection.connection)
    binary.format = psycopg.pq.Format.BINARY
    binary.adapters.register_dumper(_Blobs, _BlobsDumper)
    with wrap(binary) as cursor:  # type: ignore[arg-type]
        cursor.execute(statement, {name: _bound(value) for name, value in values.items()})
        return [] if binary.description is None else binary.fetchall()


def one_of(keys: Iterable[str]) -> RawSQL | list[str]:
    """For `__in` with hundreds of keys, each of which Django would prepare and quote on its own."""
    listed = list(keys)
    return RawSQL("SELECT unnest(%s::text[])", [_bound(listed)]) if len(listed) > FEW else listed


def _bound(value: Any) -> Any:
    """A list as an array literal, since psycopg writes each element in Python, fifty times slower.

    PostgreSQL reads a number, a null or quoted text as JSON writes it, but not JSON's escapes.
    """
    if isinstance(value, list) and value:
        if isinstance(value[0], bytes):
            return value if None in value else _Blobs(value)
        elements = _one_per_line(value).decode()
        if "\\" not in elements:
            return "{" + elements.rstrip().replace("\n", ",") + "}"
    return value


def outage_state(error: BaseException) -> str | None:
    """The SQLSTATE of an error in running the database; class 08 where the connection was lost.

    Ended just after a BEGIN or COMMIT, psycopg calls that an internal error, of no state.
    """
    state = getattr(error.__cause__, "sqlstate", None)
    if isinstance(error, OperationalError | InterfaceError):
        return state or "08"
    return "08" if isinstance(error, InternalError) and not state else None


def lock(kind: Lock, number: int = 0) -> None:
    run("SELECT pg_advisory_xact_lock(%(kind)s, %(number)s::int)", kind=kind.value, number=number)
