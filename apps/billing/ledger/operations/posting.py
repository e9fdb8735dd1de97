"""The one way into the journal."""

from collections.abc import Sequence

from django.db import transaction

from .cancellations import cancel_invoices
from .journal import POST, NewEntry, NewPosting, insert, transfer

__all__ = ["POST", "NewEntry", "NewPosting", "post", "transfer"]


@transaction.atomic(savepoint=False)
def post(entries: Sequence[NewEntry]) -> list[int]:
    """Books any number of entries in one statement, and returns their ids in the same order.

    A posting to the receivables also becomes an open `Item` of the customer, with the entry's id.
    What is dated in a closed month is booked on the first open day.
    """
    ids = insert(entries)
    if notes := {pk: new for pk, new in zip(ids, entries, strict=True) if new.cancels}:
        cancel_invoices(notes)
    return ids
