"""One lock for collection's operations, so each decides on what the one before has committed."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

LOCK = zlib.crc32(b"kestrel.collection")


@contextmanager
def locked() -> Iterator[None]:
    """A transaction. Bill runs do not wait for it: they only add items, and credit their own."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [LOCK])
        yield
