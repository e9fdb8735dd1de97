"""Taking over a book in one transaction: all of it, or each customer whose rows are all good."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction

from kestrel.backoffice.progress import Progress, announce
from kestrel.backoffice.takeover import workbooks
from kestrel.backoffice.takeover.book import Book
from kestrel.backoffice.takeover.models import Takeover
from kestrel.backoffice.takeover.outcome import Outcome, TooManyErrors
from kestrel.backoffice.takeover.passes import ControlTotalDiffers, Pass
from kestrel.core import sql
from kestrel.core.refusals import Refusal
from kestrel.core.uploads import Upload

__all__ = [
    "ROWS_AT_A_TIME",
    "ControlTotalDiffers",
    "NothingToTakeOver",
    "forget_left_out",
    "take_over",
]

ROWS_AT_A_TIME = 1000
# The rows that were left out are about people who are no customers yet.
LEFT_OUT_IS_KEPT = timedelta(days=30)


class NothingToTakeOver(Refusal):
    pass


@transaction.atomic
def take_over(
    uploads: Sequence[Upload],
    *,
    dry_run: bool,
    now: datetime,
    partial: bool = False,
    progress: Progress = announce,
) -> Outcome:
    """A dry run does all the same work and then rolls back, so it finds the same errors."""
    # Reading a large book takes minutes, during which the database hears nothing.
    sql.run("SET LOCAL idle_in_transaction_session_timeout = 0")
    outcome = Outcome(is_partial=partial)
    with suppress(TooManyErrors):
        book = Book(uploads, outcome)
        if not outcome.errors:
            _store(book, outcome, now, progress)
    outcome.sort_errors()
    found = any(outcome.totals.values()) or outcome.skipped
    if not outcome.errors and not found:
        raise NothingToTakeOver("There are no rows below the headers.")
    outcome.is_refused |= not found
    if outcome.errors and not outcome.is_refused:
        outcome.left_out = workbooks.left_out(book)
    outcome.stored = not (dry_run or outcome.is_refused)
    if outcome.stored:
        outcome.id = Takeover.objects.create(
            files=", ".join(upload.name or "Upload" for upload in uploads),
            totals={name: str(total) for name, total in outcome.totals.items()},
            left_out=outcome.left_out,
            made_at=now,
        ).pk
    else:
        transaction.set_rollback(True)
    return outcome


def forget_left_out(*, now: datetime) -> None:
    old = Takeover.objects.filter(made_at__lt=now - LEFT_OUT_IS_KEPT, left_out__isnull=False)
    old.update(left_out=None)


def _store(book: Book, outcome: Outcome, now: datetime, progress: Progress) -> None:
    """An error can show after its customer's other rows are stored. Then it starts over."""
    if outcome.is_partial:
        Pass(book, outcome, now, progress).read()
    # Readings are most of the work, so the other errors are looked for first.
    is_rehearsal = outcome.is_partial and any(part.has_readings for part in book.parts)
    while True:
        known, start = len(book.left_out), transaction.savepoint()
        Pass(book, outcome, now, progress).store(ROWS_AT_A_TIME, is_rehearsal=is_rehearsal)
        if outcome.is_refused or (len(book.left_out) == known and not is_rehearsal):
            return
        transaction.savepoint_rollback(start)
        outcome.start_over()
        is_rehearsal = False
