"""No thread waits long for a locked meter: a takeover can hold its meters for many minutes."""

from collections.abc import Callable
from typing import Any

from django.db import OperationalError, connection
from psycopg.errors import LockNotAvailable
from psycopg.pq import TransactionStatus

# For each transaction, since PgBouncer would hand a session's setting on to others.
BRIEFLY = "SET LOCAL lock_timeout = '100ms'"


class Locked(BaseException):
    """Not an `Exception`, so that it passes every handler of errors, and rolls back."""


def waiting_briefly(execute: Callable[..., Any], *statement: Any) -> Any:
    """For `connection.execute_wrapper`."""
    try:
        state = connection.connection.pgconn.transaction_status
        if connection.in_atomic_block and state == TransactionStatus.IDLE:
            with connection.wrap_database_errors:
                connection.connection.execute(BRIEFLY)
        return execute(*statement)
    except OperationalError as error:
        if isinstance(error.__cause__, LockNotAvailable):
            raise Locked from None
        raise
