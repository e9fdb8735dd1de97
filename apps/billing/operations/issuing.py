"""The one way in which an invoice comes to exist: numbered, stored, booked and announced."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.conf import settings
from msgspec import Struct

from apps.billing import bulk
from apps.billing.collection.sepa.calendar import business_day_from
from apps.billing.cycle.account import Year
from apps.billing.events import InvoiceIssued
from apps.billing.ledger import models as ledger
from apps.billing.ledger.operations import NewEntry, NewPosting, post
from apps.billing.models import BilledDays, BundledInvoice, Invoice, Kind, SettlementYear
from apps.billing.models.statement import Basis, Statement
from apps.billing.rating.lines import Line, Vat, net_of
from apps.contracts.models import Contract
from kestrel.core.periods import Period, add_months
from kestrel.core.sql import run
from kestrel.events.bus import publish


class NewInvoice(Struct, kw_only=True):
    contract: Contract
    kind: Kind
    year_starts_on: date
    period: Period
    lines: list[Line]
    vat: list[Vat]
    statement: Statement
    basis: Basis
    days: Sequence[Period] = ()
    ending_id: UUID | None = None
    credits: Invoice | None = None
    reason: str = ""

    @property
    def total(self) -> Decimal:
        return sum([each.amount for each in self.vat], net_of(self.lines))


# The counter is locked from here until the commit, and every other batch waits for it. So it is
# counted from the rows: PostgreSQL has then read them all before it starts to wait.
NUMBER_AND_STORE = """
WITH given AS MATERIALIZED (SELECT * FROM {given}), counter AS (
    INSERT INTO billing_invoicecounter AS counter (id, last) SELECT 1, count(*) FROM given
    ON CONFLICT (id) DO UPDATE SET last = counter.last + excluded.last
    RETURNING last - %(count)s AS before
), stored AS (
    INSERT INTO billing_invoice (id, number, {columns})
    SELECT pk, %(prefix)s || lpad(pk::text, greatest(7, length(pk::text)), '0'), {columns}
    FROM counter, given, LATERAL (SELECT before + place AS pk) AS numbered
    RETURNING id, number
)
SELECT * FROM stored ORDER BY id
"""


def issue(invoices: Sequence[NewInvoice], *, today: date) -> list[str]:
    """Returns their numbers. Call it last in a transaction that holds the contracts' locks."""
    if not invoices:
        return []
    stated = [_stated(new, today) for new in invoices]
    postings = list(map(_postings, invoices, stated))
    given, values = bulk.selecting(Invoice, list(map(_row, invoices, stated)))
    numbered = run(
        NUMBER_AND_STORE.format(given=given, columns=", ".join(values)),
        count=len(invoices),
        prefix=settings.KESTREL_INVOICE_PREFIX,
        **values,
    )
    days, entries, events = [], [], []
    for (pk, number), new, booked, facts in zip(numbered, invoices, postings, stated, strict=True):
        days += [billed_days(new.contract, period, pk) for period in new.days]
        events.append(InvoiceIssued(number=number, **facts))
        entries.append(
            NewEntry(
                kind=ledger.Kind.CREDIT_NOTE if new.credits else ledger.Kind.INVOICE,
                dated_on=today,
                due_on=facts["due_on"],
                customer_id=facts["customer_id"],
                reference=number,
                cancels=new.credits.number if new.credits else "",
                awaits_rebill=bool(new.credits and new.credits.kind != Kind.INSTALMENT),
                postings=booked,
            )
        )
    bulk.insert(BilledDays, days)
    if settings.KESTREL_BUNDLE_PER_CUSTOMER:
        bulk.insert(BundledInvoice, [{"invoice_id": pk} for pk, _ in numbered])
    post(entries)
    publish(*events)
    return [number for _, number in numbered]


def _stated(new: NewInvoice, today: date) -> dict[str, Any]:
    """What both the invoice and its event say."""
    is_debited = new.statement.direct_debit and new.total > 0
    debit_day = new.contract.customer.debit_day if is_debited else None
    return {
        "kind": new.kind.value,
        "contract_id": new.contract.pk,
        "customer_id": new.contract.customer_id,
        "starts_on": new.period.start,
        "ends_on": new.period.end,
        "issued_on": today,
        "due_on": due_date(today, debit_day),
        "total": new.total,
    }


def _row(new: NewInvoice, stated: dict[str, Any]) -> dict[str, Any]:
    net = net_of(new.lines)
    return stated | {
        "ending_id": new.ending_id,
        "credits_id": new.credits.pk if new.credits else None,
        "reason": new.reason,
        "year_starts_on": new.year_starts_on,
        "language": new.contract.customer.language,
        "net": net,
        "vat": stated["total"] - net,
        "lines": new.lines,
        "vat_lines": new.vat,
        "statement": new.statement,
        "basis": new.basis,
    }


def due_date(issued_on: date, debit_day: int | None = None) -> date:
    """With a day of the month: the first that leaves both the term and the notice of a debit."""
    days = settings.KESTREL_PAYMENT_DAYS
    if not debit_day:
        return issued_on + timedelta(days=days)
    earliest = issued_on + timedelta(days=max(days, settings.KESTREL_DEBIT_NOTICE_DAYS))
    chosen = earliest.replace(day=debit_day)
    return business_day_from(chosen if chosen >= earliest else add_months(chosen, 1))


def billed_days(contract: Contract, period: Period, invoice_id: int | None) -> dict[str, object]:
    return {
        "ean": int(contract.connection_id),
        "starts_on": period.start,
        "ends_on": period.end,
        "contract_id": contract.pk,
        "invoice_id": invoice_id,
    }


def save_years(years: Sequence[tuple[str, Year]]) -> None:
    """Each with its contract's id."""
    bulk.insert(
        SettlementYear,
        [{"contract_id": pk, "starts_on": year.starts_on, "state": year} for pk, year in years],
        "ON CONFLICT (contract_id, starts_on) DO UPDATE SET state = excluded.state",
    )


def _postings(new: NewInvoice, stated: dict[str, Any]) -> list[NewPosting]:
    postings = [NewPosting(role=ledger.Role.RECEIVABLES, amount=stated["total"])]
    postings += [_posting(line, new.statement.commodity) for line in new.lines]
    postings += [
        NewPosting(role=ledger.Role.VAT, amount=-each.amount, vat_rate=each.rate)
        for each in new.vat
        if each.amount
    ]
    return postings


@lru_cache(maxsize=1024)  # what does not depend on usage is the same on most invoices
def _posting(line: Line, commodity: str) -> NewPosting:
    return NewPosting(
        role=line.role,
        amount=-line.amount,
        detail=f"{commodity}, {_heading(line)}",
        quantity=line.quantity if line.type.is_metered else None,
        vat_rate=line.vat_rate,
    )


def _heading(line: Line) -> str:
    """Reports add up by it, so it is the same in every language."""
    heading = "instalment" if line.is_instalment else line.kind.replace("_", " ")
    if which := line.window or (line.detail.role and line.detail.variant.replace("_", " ")):
        return f"{heading} {which}"
    return f"{heading} band {line.band}" if line.band else heading
