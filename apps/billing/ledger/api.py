from datetime import date
from decimal import Decimal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Router, Status
from pydantic import Field

from apps.billing.ledger import operations, queries
from apps.billing.ledger.models import Account, ClosedMonth, Kind
from apps.contracts.models import Customer
from kestrel.core.paging import Page
from kestrel.core.schema import MonthText, Schema

router = Router(tags=["Ledger"], by_alias=True)


class Balance(Schema):
    balance: Decimal = Field(description="Positive when the customer owes")


class StatementLine(Schema):
    id: int
    dated_on: date = Field(alias="date")
    kind: Kind
    reference: str
    description: str
    amount: Decimal
    open: Decimal
    balance: Decimal


class AccountName(Schema):
    code: str = Field(min_length=1, max_length=20)
    name: str = Field(min_length=1, max_length=100)


class LedgerAccount(AccountName):
    role: str


class Month(Schema):
    month: MonthText

    @classmethod
    def of(cls, closed: ClosedMonth) -> "Month":
        return cls(month=f"{closed.last_day:%Y-%m}")


@router.get("/customers/{id}/balance", response=Balance)
def get_balance(request: HttpRequest, id: str) -> Balance:
    return Balance(balance=queries.balance(get_object_or_404(Customer, pk=id).pk))


@router.get("/customers/{id}/statement", response=Page[StatementLine])
def get_statement(request: HttpRequest, id: str) -> Page[StatementLine]:
    """Every invoice and payment, oldest first, each with the balance after it."""
    lines = queries.statement(get_object_or_404(Customer, pk=id).pk)
    return Page(items=[StatementLine.model_validate(line) for line in lines], next=None)


@router.get("/ledger/accounts", response=Page[LedgerAccount])
def list_accounts(request: HttpRequest) -> Page[LedgerAccount]:
    return Page(items=list(map(LedgerAccount.model_validate, Account.objects.all())), next=None)


@router.put("/ledger/accounts/{role}", response=LedgerAccount)
def rename_account(request: HttpRequest, role: str, body: AccountName) -> LedgerAccount:
    return LedgerAccount.model_validate(operations.rename_account(role, **body.model_dump()))


@router.get("/ledger/closed-months", response=Page[Month])
def list_closed_months(request: HttpRequest) -> Page[Month]:
    return Page(items=list(map(Month.of, ClosedMonth.objects.all())), next=None)


@router.post("/ledger/closed-months", response={201: Month})
def close_month(request: HttpRequest, body: Month) -> Status[Month]:
    """Closes this month and all before it, for good."""
    closed = operations.close_month(date.fromisoformat(f"{body.month}-01"), now=timezone.now())
    return Status(201, Month.of(closed))
