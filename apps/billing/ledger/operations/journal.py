"""Entries as they are handed in, and the statement that writes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import msgspec
from django.db import connection
from django.utils import timezone

from apps.billing.ledger.models import Kind, Role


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
    FROM jsonb_to_recordset(%s::jsonb) AS entry (
        kind text, dated_on date, postings jsonb, customer_id text, reference text,
        description text, due_on date)
), entries AS (
    INSERT INTO ledger_entry (
        id, kind, reference, description, customer_id, dated_on, booked_on, created_at)
    SELECT id, kind, reference, description, customer_id, dated_on, booked_on, %s FROM new
), postings AS (
    INSERT INTO ledger_posting (entry_id, booked_on, role, amount, detail, quantity, vat_rate)
    SELECT id, booked_on, posting.*
    FROM new, jsonb_to_recordset(postings) AS posting (
        role text, amount numeric, detail text, quantity numeric, vat_rate numeric)
    RETURNING entry_id, role, amount
), items AS (
    INSERT INTO ledger_item (entry_id, customer_id, amount, open, due_on)
    SELECT id, customer_id, sum(amount), sum(amount), coalesce(due_on, dated_on)
    FROM new JOIN postings ON entry_id = id
    WHERE role = 'receivables'
    GROUP BY id, customer_id, due_on, dated_on
)
SELECT id FROM new ORDER BY id
"""


def insert(entries: Sequence[NewEntry]) -> list[int]:
    if not entries:
        return []
    with connection.cursor() as cursor:
        cursor.execute(POST, [msgspec.json.encode(entries).decode(), timezone.now()])
        return [row[0] for row in cursor.fetchall()]
