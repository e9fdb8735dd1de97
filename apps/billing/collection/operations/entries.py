"""Recording a statement's entries. Each is booked on the bank account once, and then matched."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from decimal import Decimal

from apps.billing.collection.models import BankEntry, BankLine, BankStatement
from apps.billing.collection.queries.entries import adjoining, known_entries
from apps.billing.collection.sepa import camt, repeats
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Role

from .bank_accounts import on_the_bank
from .booking import match_lines

Shown = BankStatement.entries.through


@dataclass(frozen=True)
class Recorded:
    """`lines` are those of the new entries, and the details that known ones gained."""

    new_keys: set[str]
    lines: list[BankLine]


def record(statement: camt.Statement, stored: BankStatement, *, today: date) -> Recorded:
    known = known_entries(statement)
    beside = Shown.objects.filter(bankstatement__in=adjoining(stored))
    beside_keys = set(beside.values_list("bankentry", flat=True))
    pairs = repeats.pair_off(
        statement.entries,
        list(known),
        adjoining={entry for entry, key in known.items() if key in beside_keys},
    )
    keys = {new: known[old] for new, old in pairs.items()}
    fuller = {known[o]: (o, new) for new, o in pairs.items() if _detail_in(new) > _detail_in(o)}
    lines = _retell(fuller, stored)

    repeated = set(pairs.values())
    left = [each for each in statement.entries if each not in pairs]
    unpaired = [old for old in known if old not in repeated]
    booked_parts = {}
    for batch, parts in repeats.batches_and_parts(
        left + [old for old in unpaired if old.from_notification != statement.is_notification]
    ).items():
        if batch in known:
            keys |= dict.fromkeys(parts, known[batch])
            lines += _itemise(known[batch], batch, parts, stored)
        else:
            booked_parts[batch] = parts

    new = {entry: secrets.token_hex(16) for entry in left if entry not in keys}
    rows = [_row(key, entry, stored.account) for entry, key in new.items()]
    BankEntry.objects.bulk_create(rows, batch_size=2000)
    movements = []
    for entry, key in new.items():
        parts = booked_parts.get(entry, [])
        transactions = _without(entry, parts) if parts else entry.transactions
        lines += _lines(key, entry.booked_on, transactions, stored)
        if parts:
            _absorb(key, [known[part] for part in parts], start=len(transactions))
        if transactions:
            amount = sum((each.amount for each in transactions), Decimal(0))
            movements.append(on_the_bank(stored, amount, Role.UNMATCHED, entry.booked_on))
    _show({(stored.pk, key) for key in (keys | new).values()})
    BankLine.objects.bulk_create(lines, batch_size=2000)
    ledger.post(movements)
    lines += match_lines(lines, today=today)
    return Recorded(set(new.values()) & {line.entry_key for line in lines}, lines)


def _detail_in(entry: camt.Entry) -> tuple[bool, int]:
    facts = [(t.end_to_end_id, t.iban, t.batch_id, t.return_code) for t in entry.transactions]
    return entry.has_details, sum(bool(fact) for each in facts for fact in each)


def _retell(
    fuller: Mapping[str, tuple[camt.Entry, camt.Entry]], stored: BankStatement
) -> list[BankLine]:
    """Entries that are still in the queue take the details of a fuller statement."""
    booked = BankLine.objects.filter(entry_key__in=fuller).exclude(match=BankLine.Match.NONE)
    booked_keys = set(booked.values_list("entry_key", flat=True))
    retold = {
        key: replace(old, has_details=new.has_details, transactions=new.transactions)
        for key, (old, new) in fuller.items()
        if key not in booked_keys
    }
    BankLine.objects.filter(entry_key__in=retold).delete()
    _keep_references(retold, stored.account)
    return [
        line
        for key, entry in retold.items()
        for line in _lines(key, entry.booked_on, entry.transactions, stored)
    ]


def _keep_references(entries: Mapping[str, camt.Entry], account: str) -> None:
    """For entries whose lines change: the first release's key gives no reference without them."""
    rows = [
        _row(key, replace(entry, reference="") if entry.reference == key else entry, account)
        for key, entry in entries.items()
    ]
    BankEntry.objects.bulk_create(
        rows,
        batch_size=2000,
        update_conflicts=True,
        unique_fields=["key"],
        update_fields=["reference", "entry_reference", "has_details"],
    )


def _itemise(
    key: str, batch: camt.Entry, parts: Sequence[camt.Entry], stored: BankStatement
) -> list[BankLine]:
    """Takes the parts out of what a batch still has in the queue as one lump."""
    lines = BankLine.objects.filter(entry_key=key)
    lump = lines.filter(match=BankLine.Match.NONE, end_to_end_id="", iban="").first()
    fresh = [
        transaction
        for part in parts
        if part.end_to_end_ids - batch.end_to_end_ids or part.ibans - batch.ibans
        for transaction in part.transactions
    ]
    total = sum(each.amount for each in fresh)
    if not lump or not 0 < total / lump.amount <= 1:
        return []
    _keep_references({key: batch}, stored.account)
    start = lines.latest("position").position + 1
    lump.amount -= total
    if lump.amount:
        lump.save(update_fields=["amount"])
    else:
        lump.delete()
    return _lines(key, batch.booked_on, fresh, stored, start=start)


def _without(batch: camt.Entry, parts: Sequence[camt.Entry]) -> list[camt.Transaction]:
    """What is still to be booked of a batch, when notifications have brought these parts."""
    rest = batch.amount - sum(part.amount for part in parts)
    if not rest:
        return []
    booked = {each for part in parts for each in part.end_to_end_ids}
    others = [each for each in batch.transactions if each.end_to_end_id not in booked]
    if sum(each.amount for each in others) == rest:
        return others
    return [camt.Transaction(amount=rest, batch_id=batch.transactions[0].batch_id)]


def _absorb(key: str, part_keys: Sequence[str], *, start: int) -> None:
    """The parts stay booked as they are, and become the lines of their batch."""
    lines = list(BankLine.objects.filter(entry_key__in=part_keys).order_by("pk"))
    for position, line in enumerate(lines, start):
        line.entry_key, line.position = key, position
    BankLine.objects.bulk_update(lines, ["entry_key", "position"], batch_size=200)
    merge_into(key, part_keys)


def merge_into(key: str, other_keys: Sequence[str]) -> None:
    """Statements that showed the others show this entry from now on."""
    showing = Shown.objects.filter(bankentry__in=other_keys).values_list("bankstatement", flat=True)
    _show({(statement, key) for statement in showing})
    BankEntry.objects.filter(pk__in=other_keys).delete()


def _show(pairs: set[tuple[int, str]]) -> None:
    rows = [Shown(bankstatement_id=statement, bankentry_id=key) for statement, key in pairs]
    Shown.objects.bulk_create(rows, batch_size=2000, ignore_conflicts=True)


def _row(key: str, entry: camt.Entry, account: str) -> BankEntry:
    return BankEntry(
        key=key,
        account=account,
        booked_on=entry.booked_on,
        amount=entry.amount,
        reference=entry.reference,
        entry_reference=entry.entry_reference,
        notification_id=entry.notification_id,
        from_notification=entry.from_notification,
        has_details=entry.has_details,
    )


def _lines(
    key: str,
    day: date,
    transactions: Sequence[camt.Transaction],
    stored: BankStatement,
    *,
    start: int = 0,
) -> list[BankLine]:
    return [
        BankLine(statement=stored, entry_key=key, position=position, booked_on=day, **asdict(each))
        for position, each in enumerate(transactions, start)
    ]
