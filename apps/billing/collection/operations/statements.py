"""Importing what a bank hands out. A file is booked whole, or not at all."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal

from django.db import transaction
from django.utils import timezone

from apps.billing.collection import queries
from apps.billing.collection.models import BankLine, BankStatement
from apps.billing.collection.queries.bank import ZERO
from apps.billing.collection.queries.entries import standing_statements
from apps.billing.collection.sepa import camt
from apps.billing.collection.sepa.files import read_bank_file
from kestrel.core.uploads import Upload

from .bank_accounts import NoDifference, book_difference, book_opening_balance, check_own
from .entries import record
from .locking import locked
from .rejections import apply_report

__all__ = ["Imported", "NoDifference", "book_difference", "import_statements", "preview_statements"]


@dataclass
class Imported:
    """Counts the file's entries. A batch is matched when all of its details are.

    `rejected` counts the debits and refunds that status reports freed.
    """

    entries: int = 0
    credit: Decimal = ZERO
    debit: Decimal = ZERO
    matched: int = 0
    unmatched: int = 0
    duplicates: int = 0
    warnings: list[str] = field(default_factory=list)
    rejected: int = 0
    accounts: list[str] = field(default_factory=list)
    lines: list[BankLine] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"Entries: {self.entries} (credit {self.credit}, debit {self.debit}). "
            f"Matched: {self.matched}. Unmatched: {self.unmatched}. Seen before: {self.duplicates}."
        ) + (f" Rejected by the bank: {self.rejected}." if self.rejected else "")


@dataclass(frozen=True)
class Preview:
    outcome: Imported
    transactions: list[queries.Booked]


def import_statements(upload: Upload, *, now: datetime) -> Imported:
    """A camt.053, a camt.054, a pain.002, or a zip of those."""
    file, today = read_bank_file(upload), timezone.localdate(now)
    outcome = Imported(accounts=sorted({statement.account for statement in file.statements}))
    outcome.warnings += [f"{name} is no XML file, and was left out." for name in file.skipped]
    with locked():
        for account in outcome.accounts:
            check_own(account)
        # Rejections go first, since a batch may be booked without the debits that they name.
        for report in file.reports:
            rejected, warnings = apply_report(report, today=today)
            outcome.rejected += rejected
            outcome.warnings += warnings
        for statement in sorted(file.statements, key=lambda each: min(_days(each, today))):
            _import(statement, outcome, now)
        outcome.warnings += map(str, filter(None, map(queries.difference, outcome.accounts)))
    return outcome


def preview_statements(upload: Upload, *, now: datetime) -> Preview:
    """Imports the file, notes what became of it, and rolls all of that back."""
    with transaction.atomic():
        outcome = import_statements(upload, now=now)
        preview = Preview(outcome, queries.as_booked(outcome.lines))
        transaction.set_rollback(True)
    return preview


def _import(statement: camt.Statement, outcome: Imported, now: datetime) -> None:
    stored = _store(statement, now)
    recorded = record(statement, stored, today=timezone.localdate(now))
    book_opening_balance(stored)
    waiting = {line.entry_key for line in recorded.lines if line.match == BankLine.Match.NONE}
    outcome.entries += len(statement.entries)
    outcome.credit += sum(entry.amount for entry in statement.entries if entry.amount > 0)
    outcome.debit -= sum(entry.amount for entry in statement.entries if entry.amount < 0)
    outcome.matched += len(recorded.new_keys - waiting)
    outcome.unmatched += len(recorded.new_keys & waiting)
    outcome.duplicates += len(statement.entries) - len(recorded.new_keys)
    outcome.warnings += _warnings(statement)
    outcome.lines += recorded.lines


def _store(statement: camt.Statement, now: datetime) -> BankStatement:
    """A statement that is downloaded again, with more details or fewer, is the same statement."""
    opening, closing = statement.opening, statement.closing
    days = _days(statement, timezone.localdate(now))
    movements = [(each.booked_on, each.amount, each.reference) for each in statement.entries]
    digest = hashlib.sha256(repr(movements).encode()).hexdigest()
    facts = {
        "reference": statement.reference,
        "account": statement.account,
        "is_notification": statement.is_notification,
        "first_day": min(days),
        "last_day": max(days),
        "opening": opening.amount if opening and opening.currency == "EUR" else None,
        "closing": closing.amount if closing and closing.currency == "EUR" else None,
    }
    same = standing_statements().filter(**facts)
    if facts["opening"] is None or facts["closing"] is None:
        same = same.filter(digest=digest)
    return same.first() or BankStatement.objects.create(
        **facts, digest=digest, warnings="\n".join(_warnings(statement)), imported_at=now
    )


def _days(statement: camt.Statement, today: date) -> list[date]:
    balances = [balance.on for balance in (statement.opening, statement.closing) if balance]
    return [entry.booked_on for entry in statement.entries] + balances or [today]


def _warnings(statement: camt.Statement) -> Iterator[str]:
    if statement.is_notification:
        return
    name, opening, closing = statement.reference, statement.opening, statement.closing
    moved = sum((entry.amount for entry in statement.entries), ZERO)
    if not opening or not closing:
        yield f"Statement {name} lacks an opening or a closing balance, so it cannot be checked."
    elif opening.amount + moved != closing.amount or opening.currency != closing.currency:
        yield (
            f"The balances of statement {name} do not add up: it opens at {opening.amount} "
            f"{opening.currency} and moves {moved} EUR, but closes at {closing.amount} "
            f"{closing.currency}."
        )
