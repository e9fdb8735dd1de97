"""Which entries of a file have been seen before, in another file or another format.

Banks reuse references, leave them out, and give an entry with its details in one export and
without in the next. So no key tells entries apart: they are paired off, the surest pairs first,
each entry at most once. Equal payments thus count as often as any one file shows them.
"""

import hashlib
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from itertools import product

from .camt import Entry

PLACEHOLDERS = {"", "0", "NONREF", "NOTPROVIDED"}
ALL = ("", "")

Keys = Callable[[Entry], Iterable[Hashable]]


def pair_off(
    shown: Sequence[Entry], known: Sequence[Entry], *, adjoining: Collection[Entry]
) -> dict[Entry, Entry]:
    """The known entry that each shown one repeats, where there is one. All are of one account.

    `adjoining` are those that the balances place before or after the statement.
    """
    unreferenced = {movement(each) for each in [*shown, *known] if not _reference(each)}
    rounds: list[Keys] = [
        lambda entry: [(entry.reference, entry.entry_reference, *_content(entry))],
        lambda entry: filter(None, [_reference(entry)]),
        lambda entry: filter(None, [entry.entry_reference]),
        lambda entry: entry.end_to_end_ids,
        _ties,
        lambda entry: [_content(entry)] if movement(entry) in unreferenced else [],
        lambda entry: [None] if movement(entry) in unreferenced else [],
    ]
    pairs: dict[Entry, Entry] = {}
    for keys in rounds:
        taken = set(pairs.values())
        alike: dict[Hashable, deque[Entry]] = defaultdict(deque)
        for old in known:
            for key in () if old in taken else product(keys(old), [ALL, *_shelves(old)]):
                alike[movement(old), key].append(old)
        for new in [each for each in shown if each not in pairs]:
            shelves = (alike[movement(new), key] for key in product(keys(new), _shelves_for(new)))
            for old in (old for shelf in shelves for old in _untaken(shelf, taken)):
                if _is_same(new, old, adjoins=old in adjoining):
                    pairs[new] = old
                    taken.add(old)
                    break
    return pairs


def batches_and_parts(entries: Sequence[Entry]) -> dict[Entry, list[Entry]]:
    """The batches of a camt.053, each with the entries that a camt.054 splits it into."""
    batches = defaultdict(list)
    for entry in entries:
        for tie in _ties(entry) if entry.may_be_a_batch and not entry.from_notification else ():
            batches[entry.booked_on, entry.amount > 0, tie].append(entry)
    parts = defaultdict(list)
    room = {entry: abs(entry.amount) for entry in entries}
    for part in [entry for entry in entries if entry.from_notification]:
        tied = (batches[part.booked_on, part.amount > 0, tie] for tie in _ties(part))
        for batch in next(filter(None, tied), []):
            if abs(part.amount) <= room[batch] and not _parties_differ(part, batch):
                room[batch] -= abs(part.amount)
                parts[batch].append(part)
                break
    return parts


def with_references(old: Entry, key: str, account: str, candidates: Iterable[Entry]) -> Entry:
    """An entry of the first release, with the reference that its key was made from.

    When it is none of the candidates', the key stands in for it, and so equals no other.
    """
    first = old.transactions[0]

    def was(reference: str) -> bool:
        facts = f"{account}\n{old.booked_on}\n{old.amount}\n{reference}"
        texts = [facts, "\n".join([facts, first.end_to_end_id, first.iban, old.text])]
        return any(hashlib.sha256(text.encode()).hexdigest()[:32] == key[:32] for text in texts)

    for new in candidates:
        if new.reference and was(new.reference):
            return replace(old, reference=new.reference)
        if new.entry_reference and was(new.entry_reference):
            return replace(old, entry_reference=new.entry_reference)
    return old if was(first.batch_id) else replace(old, reference=key)


def movement(entry: Entry) -> tuple[date, Decimal]:
    return entry.booked_on, entry.amount


def _shelves(entry: Entry) -> list[tuple[str, str]]:
    """Filed by party, thousands of equal instalments are not each compared with all the others."""
    only = entry.transactions[0] if len(entry.transactions) == 1 else None
    return [("id", only.end_to_end_id if only else ""), ("iban", only.iban if only else "")]


def _shelves_for(entry: Entry) -> list[tuple[str, str]]:
    """Those of its own party and of no party, or else all."""
    named = next((shelf for shelf in _shelves(entry) if shelf[1]), None)
    return [named, (named[0], "")] if named else [ALL]


def _untaken(shelf: deque[Entry], taken: Collection[Entry]) -> Iterator[Entry]:
    while shelf and shelf[0] in taken:
        shelf.popleft()
    return (entry for entry in shelf if entry not in taken)


def _parties_differ(one: Entry, other: Entry) -> bool:
    """Nothing can be said of a batch of which only some parts are known."""
    if one.is_partly_told or other.is_partly_told:
        return False
    return _differ(one.end_to_end_ids, other.end_to_end_ids) or _differ(one.ibans, other.ibans)


def _is_same(new: Entry, old: Entry, *, adjoins: bool) -> bool:
    """Of two entries with one day and amount."""
    if _parties_differ(new, old):
        return False
    across_formats = new.from_notification != old.from_notification
    same_id = bool(new.end_to_end_ids & old.end_to_end_ids)
    # Without details an entry has the bank's own summary, which is not what the payer wrote.
    other_text = (
        new.has_details == old.has_details
        and not same_id
        and new.text not in old.text
        and old.text not in new.text
    )
    if _reference(new) and _reference(old):
        if new.reference == old.reference:
            return across_formats or not (other_text and new.has_details)
        return across_formats and (same_id or not set(_ties(new)).isdisjoint(_ties(old)))
    if new.entry_reference and old.entry_reference and not across_formats:
        return new.entry_reference == old.entry_reference
    return not (adjoins or other_text or _differ(new.batch_ids, old.batch_ids))


def _differ(one: set[str], other: set[str]) -> bool:
    return bool(one and other) and one.isdisjoint(other)


def _reference(entry: Entry) -> str:
    return "" if entry.reference.upper() in PLACEHOLDERS else entry.reference


def _content(entry: Entry) -> tuple[str, ...]:
    return entry.transactions[0].end_to_end_id, entry.transactions[0].iban, entry.text


def _ties(entry: Entry) -> Iterator[str]:
    """What a camt.053 and a camt.054 may have in common, the most telling first."""
    return filter(None, [_reference(entry), *sorted(entry.batch_ids), entry.notification_id])
