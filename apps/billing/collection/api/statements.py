"""Bank statements, and the queue of what they could not match."""

from datetime import date
from decimal import Decimal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Query, Router
from pydantic import Field

from apps.billing.collection import operations
from apps.billing.collection.models import BankLine
from kestrel.core.paging import Page, Paging
from kestrel.core.schema import Schema
from kestrel.core.uploads import FILE_BODY, upload_of

from .fields import WithReason

router = Router(tags=["Bank statements"], by_alias=True)


class StatementOutcome(Schema):
    entries: int
    credit: Decimal
    debit: Decimal
    matched: int
    unmatched: int
    duplicates: int
    warnings: list[str]


class BankTransaction(Schema):
    id: int
    booked_on: date
    amount: Decimal = Field(description="Positive when it came in")
    name: str
    iban: str
    text: str
    end_to_end_id: str
    batch_id: str
    return_code: str
    match: BankLine.Match


class Assignment(Schema):
    customer: str
    invoice: str = ""


@router.post("/bank-statements", response=StatementOutcome, openapi_extra=FILE_BODY)
def import_statement(request: HttpRequest) -> StatementOutcome:
    """A camt.053 file. Each of its entries is matched, unmatched or a duplicate."""
    with upload_of(request) as upload:
        outcome = operations.import_statements(upload, now=timezone.now())
    return StatementOutcome.model_validate(outcome)


@router.get("/bank-transactions", response=Page[BankTransaction])
def list_transactions(
    request: HttpRequest, paging: Query[Paging], match: BankLine.Match | None = None
) -> Page[BankTransaction]:
    """`match=unmatched` is the queue."""
    lines = BankLine.objects.filter(match=match) if match else BankLine.objects.all()
    return paging.page(lines, BankTransaction.model_validate)


@router.post("/bank-transactions/{id}/assign", response=BankTransaction)
def assign(request: HttpRequest, id: int, body: Assignment) -> BankLine:
    line, today = get_object_or_404(BankLine, pk=id), timezone.localdate()
    operations.assign(line, customer_id=body.customer, invoice=body.invoice, today=today)
    return line


@router.post("/bank-transactions/{id}/set-aside", response=BankTransaction)
def set_aside(request: HttpRequest, id: int, body: WithReason) -> BankLine:
    """For what is no customer's, such as bank charges."""
    line = get_object_or_404(BankLine, pk=id)
    operations.set_aside(line, reason=body.reason)
    return line


@router.post("/bank-transactions/{id}/unassign", response=BankTransaction)
def unassign(request: HttpRequest, id: int, body: WithReason) -> BankLine:
    """Puts it back in the queue."""
    line = get_object_or_404(BankLine, pk=id)
    operations.unassign(line, reason=body.reason, today=timezone.localdate())
    return line
