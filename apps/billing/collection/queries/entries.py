"""The statements and entries that are booked, as the next file is compared with them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import chain, combinations

from django.db.models import Count, Exists, OuterRef, QuerySet

from apps.billing.collection.models import BankEntry, BankLine, BankStatement
from apps.billing.collection.sepa import camt, repeats

TRANSACTION = [field.name for field in fields(camt.Transaction)]


def standing_statements() -> QuerySet[BankStatement]:
    return BankStatement.objects.filter(reversed_at=None)


def known_entries(statement: camt.Statement) -> dict[camt.Entry, str]:
    """Those on the statement's account and days, each with its key."""
    days = {entry.booked_on for entry in statement.entries}
    rows = BankEntry.objects.filter(account=statement.account, booked_on__in=days)
    alike, same_text = defaultdict(list), defaultdict(list)
    # A notification may give a batch's reference on parts, which have other amounts.
    parts = {each.reference: each for each in statement.entries if each.from_notification}.values()
    for entry in statement.entries:
        alike[repeats.movement(entry)].append(entry)
        same_text[repeats.movement(entry), entry.text].append(entry)
    known = {}
    for row, entry in _as_read(rows):
        if row.reference is None:
            movement = repeats.movement(entry)
            its_parts = parts if entry.may_be_a_batch else ()
            candidates = chain(same_text[movement, entry.text], alike[movement], its_parts)
            known[repeats.with_references(entry, row.key, row.account, candidates)] = row.key
        else:
            known[entry] = row.key
    return known


def adjoining(statement: BankStatement) -> list[BankStatement]:
    """Those that share a day with it, and yet lead up to it or on from it, balance to balance."""
    if statement.opening == statement.closing:
        return []
    others = standing_statements().filter(
        account=statement.account,
        first_day__lte=statement.last_day,
        last_day__gte=statement.first_day,
    )
    left = list(others.exclude(pk=statement.pk).exclude(opening=None).exclude(closing=None))
    found = []
    for near, far in [("closing", "opening"), ("opening", "closing")]:
        balance = getattr(statement, far)
        while neighbour := next((each for each in left if getattr(each, near) == balance), None):
            left.remove(neighbour)
            found.append(neighbour)
            balance = getattr(neighbour, far)
    return found


def twins(entries: QuerySet[BankEntry]) -> Iterator[tuple[BankLine, BankLine]]:
    """Pairs among these that look like one entry which the first release booked twice.

    It did that when two statements told an entry differently. Each is given by its first line.
    """
    old = entries.filter(reference=None)
    bare = old.filter(has_details=False, account=OuterRef("account"))
    suspects = old.filter(
        Exists(bare.filter(booked_on=OuterRef("booked_on"), amount=OuterRef("amount")))
    )
    firsts = BankLine.objects.filter(entry_key__in=suspects.values("key"), position=0)
    lines = {line.entry_key: line for line in firsts.select_related("statement")}
    alike = defaultdict(list)
    for row, entry in _as_read(suspects):
        alike[row.account, repeats.movement(entry)].append((lines[row.key], entry))
    paired: set[BankLine] = set()
    for group in alike.values():
        for (first, one), (second, other) in combinations(group, 2):
            if (
                paired.isdisjoint([first, second])
                and first.statement != second.statement
                and not (one.has_details and other.has_details)
                and one.transactions != other.transactions
                and second.statement not in adjoining(first.statement)
            ):
                paired |= {first, second}
                yield first, second


def twin_of(line: BankLine) -> BankLine | None:
    entry = BankEntry.objects.get(pk=line.entry_key)
    alike = BankEntry.objects.filter(
        account=entry.account, booked_on=entry.booked_on, amount=entry.amount
    )
    for first, second in twins(alike):
        if line.entry_key in (first.entry_key, second.entry_key):
            return first if line.entry_key == second.entry_key else second
    return None


def shown_only_by(statement: BankStatement) -> QuerySet[BankEntry]:
    entries = BankEntry.objects.filter(pk__in=statement.entries.values("pk"))
    return entries.annotate(shown=Count("statements")).filter(shown=1)


def _as_read(rows: QuerySet[BankEntry]) -> Sequence[tuple[BankEntry, camt.Entry]]:
    """In the order in which they were imported."""
    transactions = defaultdict(list)
    lines = BankLine.objects.filter(entry_key__in=rows.values("key")).order_by("pk")
    for line in lines.values("entry_key", *TRANSACTION):
        transactions[line.pop("entry_key")].append(camt.Transaction(**line))
    by_key = rows.in_bulk()
    return [
        (
            row,
            camt.Entry(
                booked_on=row.booked_on,
                amount=row.amount,
                transactions=its_transactions,
                reference=row.reference or "",
                entry_reference=row.entry_reference,
                notification_id=row.notification_id,
                from_notification=row.from_notification,
                has_details=row.has_details,
            ),
        )
        for key, its_transactions in transactions.items()
        for row in [by_key[key]]
    ]
