"""The one way in which an invoice comes to exist: numbered, stored, booked and announced."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.conf import settings
from msgspec import Struct

from apps.billing import bulk
from apps.billing.cycle.account import Year
from apps.billing.events import InvoiceIssued
from apps.billing.ledger import models as ledger
from apps.billing.ledger.operations import NewEntry, NewPosting, post
from apps.billing.models import BilledDays, Invoice, Kind, SettlementYear
from apps.billing.models.statement import Basis, Statement
from apps.billing.rating.lines import Line, Vat, net_of
from apps.contracts.models import Contract
from kestrel.core.periods import Period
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


def issue(invoices: Sequence[NewInvoice], *, today: date) -> list[str]:
    """Returns their numbers. Call it last in a transaction that holds the contracts' locks."""
    if not invoices:
        return []
    due_on = due_date(today)
    postings = [_postings(new) for new in invoices]
    rows, days, entries, events = [], [], [], []
    for pk, new, booked in zip(_take_numbers(len(invoices)), invoices, postings, strict=True):
        contract, net, total = new.contract, net_of(new.lines), new.total
        stated: dict[str, Any] = {
            "number": f"{settings.KESTREL_INVOICE_PREFIX}{pk:07}",
            "kind": new.kind.value,
            "contract_id": contract.pk,
            "customer_id": contract.customer_id,
            "starts_on": new.period.start,
            "ends_on": new.period.end,
            "issued_on": today,
            "due_on": due_on,
            "total": total,
        }
        event = InvoiceIssued(**stated)
        events.append(event)
        rows.append(
            stated
            | {
                "id": pk,
                "ending_id": new.ending_id,
                "credits_id": new.credits.pk if new.credits else None,
                "reason": new.reason,
                "year_starts_on": new.year_starts_on,
                "language": contract.customer.language,
                "net": net,
                "vat": total - net,
                "lines": new.lines,
                "vat_lines": new.vat,
                "statement": new.statement,
                "basis": new.basis,
            }
        )
        days += [billed_days(contract, period, pk) for period in new.days]
        entries.append(
            NewEntry(
                kind=ledger.Kind.CREDIT_NOTE if new.credits else ledger.Kind.INVOICE,
                dated_on=today,
                due_on=due_on,
                customer_id=contract.customer_id,
                reference=event.number,
                cancels=new.credits.number if new.credits else "",
                awaits_rebill=bool(new.credits and new.credits.kind != Kind.INSTALMENT),
                postings=booked,
            )
        )
    bulk.insert(Invoice, rows)
    bulk.insert(BilledDays, days)
    post(entries)
    publish(*events)
    return [event.number for event in events]


def due_date(issued_on: date) -> date:
    return issued_on + timedelta(days=settings.KESTREL_PAYMENT_DAYS)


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


def _take_numbers(count: int) -> range:
    [(last,)] = run(
        """
        INSERT INTO billing_invoicecounter AS counter (id, last) VALUES (1, %(count)s)
        ON CONFLICT (id) DO UPDATE SET last = counter.last + excluded.last RETURNING last
        """,
        count=count,
    )
    return range(last - count + 1, last + 1)


def _postings(new: NewInvoice) -> list[NewPosting]:
    commodity = new.statement.commodity
    postings = [NewPosting(role=ledger.Role.RECEIVABLES, amount=new.total)]
    postings += [
        NewPosting(
            role=line.type.role,
            amount=-line.amount,
            detail=f"{commodity}, {_heading(line)}",
            quantity=line.quantity if line.type.is_metered else None,
            vat_rate=line.vat_rate,
        )
        for line in new.lines
    ]
    postings += [
        NewPosting(role=ledger.Role.VAT, amount=-each.amount, vat_rate=each.rate)
        for each in new.vat
        if each.amount
    ]
    return postings


def _heading(line: Line) -> str:
    """Reports add up by it, so it is the same in every language."""
    heading = "instalment" if line.is_instalment else line.kind.replace("_", " ")
    return f"{heading} band {line.band}" if line.band else heading
