"""Taking a statement, or one entry, out of the books. The ledger keeps both movements."""

from dataclasses import replace
from datetime import date, datetime

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from apps.billing.collection.models import BankEntry, BankLine, BankStatement
from apps.billing.collection.queries.entries import shown_only_by, twin_of
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Role
from kestrel.core.refusals import Conflict

from .bank_accounts import book_opening_balance, on_the_bank
from .entries import Shown, merge_into
from .locking import locked
from .queue import put_back


class AlreadyReversed(Conflict):
    pass


class NotBookedTwice(Conflict):
    pass


@locked()
def reverse_statement(statement: BankStatement, *, reason: str, now: datetime) -> int:
    """Undoes the entries that no other statement shows, and returns how many those were.

    The file can then be imported again.
    """
    statement.refresh_from_db()
    if statement.reversed_at:
        raise AlreadyReversed(f"Statement {statement} has been reversed already.")
    entries = BankEntry.objects.filter(
        pk__in=list(shown_only_by(statement).values_list("pk", flat=True))
    )
    count = len(entries)
    _undo(entries, statement, reason=reason, today=timezone.localdate(now))
    entries.delete()
    statement.entries.clear()
    others = Shown.objects.filter(bankentry=OuterRef("entry_key")).order_by("bankstatement")
    statement.lines.update(statement=Subquery(others.values("bankstatement")[:1]))
    statement.reversed_at, statement.reversal_reason = now, reason
    statement.save(update_fields=["reversed_at", "reversal_reason"])
    book_opening_balance(statement)
    return count


@locked()
def remove_repeat(line: BankLine, *, today: date) -> BankLine:
    """Undoes the line's entry, when it was booked twice. Returns the line that stays."""
    twin = twin_of(line) if BankLine.objects.filter(pk=line.pk).exists() else None
    if not twin:
        raise NotBookedTwice(f"No other statement has the transaction of {line}.")
    entries = BankEntry.objects.filter(pk=line.entry_key)
    _undo(entries, line.statement, reason="Booked twice", today=today)
    merge_into(twin.entry_key, [line.entry_key])
    return twin


def _undo(
    entries: QuerySet[BankEntry], statement: BankStatement, *, reason: str, today: date
) -> None:
    lines = BankLine.objects.filter(entry_key__in=entries.values("key"))
    put_back(list(lines), reason=reason, today=today)
    lines.delete()
    counters = [on_the_bank(statement, -e.amount, Role.UNMATCHED, e.booked_on) for e in entries]
    ledger.post([replace(entry, description=reason) for entry in counters])
