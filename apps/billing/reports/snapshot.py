"""The ledger as it stood at one moment, read a little at a time.

Entries never change, so the ids that existed then are all it takes to see the same ledger again.
No transaction stays open: a slow reader holds up neither a thread, nor a booking, nor vacuum.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from kestrel.core.periods import Period
from kestrel.core.sql import run

AT_ONCE = 1000

# Not just the highest id: a transaction that has yet to commit may hold lower ones.
EXISTING = """
SELECT (
    int8multirange(int8range(0, (SELECT coalesce(max(id), 0) FROM ledger_entry), '[]'))
    - coalesce(range_agg(int8range(before + 1, id)), '{}')
)::text
FROM (SELECT id, lag(id, 1, 0) OVER (ORDER BY id) AS before FROM ledger_entry) AS entry
WHERE id > before + 1
"""
COUNTS = "entry.id <@ %(existing)s::int8multirange AND entry.booked_on < %(end)s"
SUMS = f"""
SELECT entry.booked_on < %(start)s, role, vat_rate, count(*), sum(greatest(amount, 0)),
       -sum(least(amount, 0)), min(entry.id), max(entry.id)
FROM ledger_entry entry JOIN ledger_posting ON entry_id = entry.id
WHERE {COUNTS} GROUP BY 1, 2, 3
"""
DEBTORS = f"""
SELECT id, name, chamber_of_commerce, vat_id, street, number, postcode, city, own.*
FROM (SELECT * FROM contracts_customer WHERE id > %(after)s ORDER BY id LIMIT %(most)s) AS customer,
LATERAL (
    SELECT coalesce(sum(amount) FILTER (WHERE booked_on < %(start)s), 0), coalesce(sum(amount), 0),
           count(*) FILTER (WHERE booked_on >= %(start)s)
    FROM ledger_item item JOIN ledger_entry entry ON entry.id = entry_id
    WHERE item.customer_id = customer.id AND {COUNTS}
) AS own
ORDER BY id
"""
ENTRIES = f"""
SELECT entry.id, kind, reference, description, customer_id, dated_on, entry.booked_on,
       role, amount, detail, vat_rate
FROM ledger_entry entry JOIN ledger_posting posting ON entry_id = entry.id
WHERE entry.id >= %(first)s AND entry.id < %(next)s
  AND entry_id >= %(first)s AND entry_id < %(next)s
  AND kind = ANY(%(kinds)s::text[]) AND entry.booked_on >= %(start)s AND {COUNTS}
ORDER BY entry.id, posting.id
"""


class Total(NamedTuple):
    """Of the postings with one role and VAT rate, either before the period or in it."""

    is_before: bool
    role: str
    vat_rate: Decimal | None
    postings: int
    debit: Decimal
    credit: Decimal
    first_id: int
    last_id: int


class Debtor(NamedTuple):
    id: str
    name: str
    chamber_of_commerce: str
    vat_id: str
    street: str
    number: str
    postcode: str
    city: str
    opening: Decimal
    closing: Decimal
    entries: int


class Posting(NamedTuple):
    role: str
    amount: Decimal
    detail: str
    vat_rate: Decimal | None


class Entry(NamedTuple):
    id: int
    kind: str
    reference: str
    description: str
    customer_id: str | None
    dated_on: date
    booked_on: date
    postings: list[Posting]


@dataclass(frozen=True)
class Snapshot:
    period: Period
    # The ids of the entries, as PostgreSQL writes a set of ranges.
    existing: str
    before: list[Total]
    during: list[Total]

    @classmethod
    def take(cls, period: Period) -> "Snapshot":
        [(existing,)] = run(EXISTING)
        found = run(SUMS, existing=existing, start=period.start, end=period.end)
        totals = list(map(Total._make, found))
        before, during = ([x for x in totals if x.is_before is side] for side in (True, False))
        return cls(period, existing, before, during)

    def debtors(self) -> Iterator[Debtor]:
        """The customers who have a balance or an entry in the period."""
        after = ""
        while some := list(map(Debtor._make, run(DEBTORS, after=after, most=AT_ONCE, **self._of))):
            yield from (each for each in some if each.opening or each.entries)
            after = some[-1].id

    def entries(self, kinds: Collection[str]) -> Iterator[Entry]:
        """Those of the period, in the order in which they were made."""
        lowest = min((each.first_id for each in self.during), default=1)
        highest = max((each.last_id for each in self.during), default=0)
        for first in range(lowest, highest + 1, AT_ONCE):
            rows = run(ENTRIES, first=first, next=first + AT_ONCE, kinds=list(kinds), **self._of)
            for entry, own in groupby(rows, itemgetter(slice(7))):
                yield Entry._make([*entry, [Posting._make(row[7:]) for row in own]])

    @property
    def _of(self) -> dict[str, object]:
        return {"existing": self.existing, "start": self.period.start, "end": self.period.end}
