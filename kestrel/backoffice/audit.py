"""Checking the books: each app compares what it keeps with what that was made from."""

from collections.abc import Callable, Iterable, Iterator

from django.db import connection, transaction

from apps.billing import queries as billing
from apps.billing.collection import queries as collection
from apps.billing.ledger import queries as ledger
from apps.portal import queries as portal
from apps.switching import queries as switching

Check = Callable[[], Iterable[str]]


def _in_one_snapshot(check: Check) -> Check:
    """So that a payment which lands between two of its queries is not taken for a fault."""

    def checked() -> Iterator[str]:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield from check()

    return checked


CHECKS: dict[str, Check] = {
    "Usage summaries against the readings": portal.audit,
    "Invoices: numbers, billed days and a fresh rating": billing.audit,
    "The ledger against the customers' balances": _in_one_snapshot(ledger.audit),
    "The ledger against the bank statements": _in_one_snapshot(collection.audit),
    "Debits and refunds against what is owed": _in_one_snapshot(collection.audit_positions),
    "The payment provider's account": _in_one_snapshot(collection.audit_provider),
    "Sign-ups and notices against the market's answers": _in_one_snapshot(switching.audit),
}
