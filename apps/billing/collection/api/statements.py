"""Bank statements, and the queue of what they could not match."""

from datetime import date, datetime
from decimal import Decimal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Query, Router, Status
from pydantic import Field

from apps.billing.collection import operations
from apps.billing.collection.models import BankAccount, BankLine, BankStatement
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
    rejected: int = Field(0, description="Debits and refunds that a pain.002 freed")


class PreviewedTransaction(Schema):
    booked_on: date
    amount: Decimal
    name: str
    text: str
    match: BankLine.Match
    customer: str | None
    customer_name: str | None


class StatementPreview(StatementOutcome):
    accounts: list[str]
    transactions: list[PreviewedTransaction] = Field(description="The unmatched ones first")


class ImportedStatement(Schema):
    id: int
    reference: str
    account: str
    is_notification: bool = Field(description="A camt.054, which has no balances")
    first_day: date
    last_day: date
    opening: Decimal | None
    closing: Decimal | None
    imported_at: datetime
    reversed_at: datetime | None


class OwnAccount(Schema):
    number: str = Field(max_length=100, description="The IBAN")
    name: str = Field("", max_length=200)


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
    customer: str | None = Field(description="Whom it is booked to, when that is one customer")
    customer_name: str | None


class Assignment(Schema):
    customer: str
    invoice: str = ""


@router.post("/bank-statements", response=StatementOutcome, openapi_extra=FILE_BODY)
def import_statement(request: HttpRequest) -> StatementOutcome:
    """A camt.053, camt.054 or pain.002, or a zip. An entry is matched, unmatched or a duplicate."""
    with upload_of(request) as upload:
        outcome = operations.import_statements(upload, now=timezone.now())
    return StatementOutcome.model_validate(outcome)


@router.post("/bank-statements/preview", response=StatementPreview, openapi_extra=FILE_BODY)
def preview_statement(request: HttpRequest) -> StatementPreview:
    """What importing the file would do. Nothing is booked."""
    with upload_of(request) as upload:
        preview = operations.preview_statements(upload, now=timezone.now())
    return StatementPreview(
        **dict(StatementOutcome.model_validate(preview.outcome)),
        accounts=preview.outcome.accounts,
        transactions=[PreviewedTransaction.model_validate(each) for each in preview.transactions],
    )


@router.get("/bank-statements", response=Page[ImportedStatement])
def list_statements(request: HttpRequest, paging: Query[Paging]) -> Page[ImportedStatement]:
    return paging.page(BankStatement.objects.all(), ImportedStatement.model_validate)


@router.post("/bank-statements/{id}/reverse", response=ImportedStatement)
def reverse_statement(request: HttpRequest, id: int, body: WithReason) -> BankStatement:
    """Undoes the entries that no other statement shows. The file can then be imported again."""
    statement = get_object_or_404(BankStatement, pk=id)
    operations.reverse_statement(statement, reason=body.reason, now=timezone.now())
    return statement


@router.get("/bank-accounts", response=Page[OwnAccount])
def list_own_accounts(request: HttpRequest, paging: Query[Paging]) -> Page[OwnAccount]:
    """Statements are taken of these, and of the supplier's `iban`."""
    return paging.page(BankAccount.objects.all(), OwnAccount.model_validate)


@router.post("/bank-accounts", response={201: OwnAccount})
def add_own_account(request: HttpRequest, body: OwnAccount) -> Status[BankAccount]:
    return Status(201, operations.list_account(body.number, name=body.name))


@router.delete("/bank-accounts/{number}", response={204: None})
def remove_own_account(request: HttpRequest, number: str) -> Status[None]:
    """Refused while it has statements that are not reversed."""
    operations.unlist_account(get_object_or_404(BankAccount, number=number))
    return Status(204, None)


@router.get("/bank-transactions", response=Page[BankTransaction])
def list_transactions(
    request: HttpRequest, paging: Query[Paging], match: BankLine.Match | None = None
) -> Page[BankTransaction]:
    """`match=unmatched` is the queue."""
    lines = BankLine.objects.filter(match=match) if match else BankLine.objects.all()
    return paging.page(lines.select_related("item__customer"), BankTransaction.model_validate)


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
