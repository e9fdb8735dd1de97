"""Importing bank statements. Every entry is booked on the bank account once, and then matched."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal

from django.db.models import Sum
from django.utils import timezone

from apps.billing.collection import queries
from apps.billing.collection.models import BankLine, BankStatement
from apps.billing.collection.sepa import camt
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Kind, Posting, Role
from apps.billing.ledger.queries import entries_referred_to
from apps.billing.models import Supplier
from kestrel.core.refusals import Conflict
from kestrel.core.uploads import Upload

from .booking import match_lines
from .turns import in_turn

ZERO = Decimal("0.00")
OPENING = "Opening balance"


class NoDifference(Conflict):
    pass


@dataclass
class Imported:
    """Counts the file's entries. A batch is matched when all of its details are."""

    entries: int = 0
    credit: Decimal = ZERO
    debit: Decimal = ZERO
    matched: int = 0
    unmatched: int = 0
    duplicates: int = 0
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"Entries: {self.entries} (credit {self.credit}, debit {self.debit}). "
            f"Matched: {self.matched}. Unmatched: {self.unmatched}. Seen before: {self.duplicates}."
        )


def import_statements(upload: Upload, *, now: datetime) -> Imported:
    statements, outcome = camt.read_statements(upload), Imported()
    with in_turn():
        for statement in statements:
            _import(statement, outcome, now)
        accounts = sorted({statement.account for statement in statements})
        outcome.warnings += map(str, filter(None, map(queries.difference, accounts)))
    return outcome


def _import(statement: camt.Statement, outcome: Imported, now: datetime) -> None:
    today = timezone.localdate(now)
    stored = _store(statement, now)
    seen = BankLine.objects.filter(entry_key__in=[entry.key for entry in statement.entries])
    seen_keys = set(seen.values_list("entry_key", flat=True))
    new = [entry for entry in statement.entries if entry.key not in seen_keys]
    lines = [
        BankLine(
            statement=stored,
            entry_key=entry.key,
            position=n,
            booked_on=entry.booked_on,
            **asdict(t),
        )
        for entry in new
        for n, t in enumerate(entry.transactions)
    ]
    BankLine.objects.bulk_create(lines, batch_size=2000)
    _book_opening_balance(stored.account)
    ledger.post([_on_the_bank(stored, e.amount, Role.UNMATCHED, e.booked_on) for e in new])
    match_lines(lines, today=today)
    unmatched = len({line.entry_key for line in lines if line.match == BankLine.Match.NONE})
    outcome.entries += len(statement.entries)
    outcome.credit += sum(entry.amount for entry in statement.entries if entry.amount > 0)
    outcome.debit -= sum(entry.amount for entry in statement.entries if entry.amount < 0)
    outcome.matched += len(new) - unmatched
    outcome.unmatched += unmatched
    outcome.duplicates += len(statement.entries) - len(new)
    outcome.warnings += stored.warnings.splitlines()


def _store(statement: camt.Statement, now: datetime) -> BankStatement:
    opening, closing = statement.opening, statement.closing
    days = [entry.booked_on for entry in statement.entries]
    days += [balance.on for balance in (opening, closing) if balance]
    facts = [statement.account, statement.reference, opening, closing]
    facts += [entry.key for entry in statement.entries]
    return BankStatement.objects.get_or_create(
        digest=hashlib.sha256(repr(facts).encode()).hexdigest(),
        defaults={
            "reference": statement.reference,
            "account": statement.account,
            "first_day": min(days, default=timezone.localdate(now)),
            "last_day": max(days, default=timezone.localdate(now)),
            "opening": opening.amount if opening and opening.currency == "EUR" else None,
            "closing": closing.amount if closing and closing.currency == "EUR" else None,
            "warnings": "\n".join(_warnings(statement)),
            "imported_at": now,
        },
    )[0]


def _warnings(statement: camt.Statement) -> Iterator[str]:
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
    if Supplier.objects.exclude(iban__in=["", statement.account]).exists():
        yield f"Statement {name} is of {statement.account}, which is not the supplier's IBAN."


def _book_opening_balance(account: str) -> None:
    """The earliest statement's. When a yet earlier one arrives, the difference is booked."""
    first = BankStatement.objects.filter(account=account).earliest("first_day", "last_day", "pk")
    postings = Posting.objects.filter(
        entry__in=entries_referred_to([OPENING]), role=Role.BANK, detail=account
    )
    booked = postings.aggregate(total=Sum("amount", default=ZERO))["total"]
    if first.opening is not None and (change := first.opening - booked):
        entry = _on_the_bank(first, change, Role.TAKEN_OVER, first.first_day)
        ledger.post([replace(entry, reference=OPENING)])


@in_turn()
def book_difference(account: str, *, reason: str, today: date) -> Decimal:
    """Makes the ledger agree with the bank, when the statement that explains it cannot be had."""
    found = queries.difference(account)
    if not found:
        raise NoDifference(f"The ledger agrees with the latest statement of {account}.")
    amount = found.closing - found.booked
    entry = _on_the_bank(found.statement, amount, Role.OTHER_BANK, today)
    ledger.post([replace(entry, description=reason)])
    return amount


def _on_the_bank(
    statement: BankStatement, amount: Decimal, against: Role, day: date
) -> ledger.NewEntry:
    return ledger.NewEntry(
        kind=Kind.BANK,
        dated_on=day,
        reference=statement.reference,
        postings=[
            ledger.NewPosting(role=Role.BANK, amount=amount, detail=statement.account),
            ledger.NewPosting(role=against, amount=-amount),
        ],
    )
