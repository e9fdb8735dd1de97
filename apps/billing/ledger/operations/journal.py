"""Entries as they are handed in, and the statement that writes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from operator import attrgetter

from django.utils import timezone

from apps.billing.ledger.models import Kind, Role
from kestrel.core.sql import run


@dataclass(frozen=True, slots=True, kw_only=True)
class NewPosting:
    """A debit is positive: an invoice debits the receivables, and credits supply, taxes and VAT.

    `detail` is the heading that reports sum it under, such as "electricity, band 1". `quantity`
    has the sign that it has on the invoice. `vat_rate` goes on the VAT and on what it is levied on.
    """

    role: Role
    amount: Decimal
    detail: str = ""
    quantity: Decimal | None = None
    vat_rate: Decimal | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class NewEntry:
    """`cancels` is the number of the invoice that a credit note is set against at once.

    With `awaits_rebill`, that invoice's days are going to be billed again.
    """

    kind: Kind
    dated_on: date
    postings: Sequence[NewPosting]
    customer_id: str | None = None
    reference: str = ""
    description: str = ""
    due_on: date | None = None
    cancels: str = ""
    awaits_rebill: bool = False


def transfer(amount: Decimal, *, debit: Role, credit: Role) -> list[NewPosting]:
    return [NewPosting(role=debit, amount=amount), NewPosting(role=credit, amount=-amount)]


POST = """
WITH new AS MATERIALIZED (
    SELECT nextval('ledger_entry_id_seq') AS id, *,
           greatest(dated_on, (SELECT max(ends_on) FROM ledger_closedmonth)) AS booked_on
    FROM unnest(%(kind)s::text[], %(dated_on)s::date[], %(customer_id)s::text[],
                %(reference)s::text[], %(description)s::text[], %(due_on)s::date[])
         WITH ORDINALITY AS t (kind, dated_on, customer_id, reference, description, due_on, place)
), entries AS (
    INSERT INTO ledger_entry (
        id, kind, reference, description, customer_id, dated_on, booked_on, created_at)
    SELECT id, kind, reference, description, customer_id, dated_on, booked_on, %(now)s FROM new
), postings AS (
    INSERT INTO ledger_posting (entry_id, booked_on, role, amount, detail, quantity, vat_rate)
    SELECT ids[place], days[place], role, amount, detail, quantity, vat_rate
    FROM (SELECT array_agg(id ORDER BY place), array_agg(booked_on ORDER BY place) FROM new)
         AS entry (ids, days),
         unnest(%(place)s::int[], %(role)s::text[], %(amount)s::numeric[], %(detail)s::text[],
                %(quantity)s::numeric[], %(vat_rate)s::numeric[])
         AS t (place, role, amount, detail, quantity, vat_rate)
    RETURNING entry_id, role, amount
), items AS (
    INSERT INTO ledger_item (entry_id, customer_id, amount, open, due_on)
    SELECT id, customer_id, sum(amount), sum(amount), coalesce(due_on, dated_on)
    FROM new JOIN postings ON entry_id = id
    WHERE role = 'receivables'
    GROUP BY id, customer_id, due_on, dated_on
)
SELECT id FROM new ORDER BY place
"""


def insert(entries: Sequence[NewEntry]) -> list[int]:
    if not entries:
        return []
    postings = [posting for entry in entries for posting in entry.postings]
    rows = run(
        POST,
        **_columns(entries, "kind dated_on customer_id reference description due_on"),
        **_columns(postings, "role amount detail quantity vat_rate"),
        place=[place for place, entry in enumerate(entries, 1) for _ in entry.postings],
        now=timezone.now(),
    )
    return [pk for (pk,) in rows]


def _columns(rows: Sequence[object], names: str) -> dict[str, list[object]]:
    return {name: list(map(attrgetter(name), rows)) for name in names.split()}
