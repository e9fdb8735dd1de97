"""What staff do about one customer's debt."""

from datetime import date
from decimal import Decimal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Router, Status
from pydantic import Field

from apps.billing.collection import operations, queries
from apps.billing.collection.models import Hold, Plan
from apps.billing.ledger import queries as ledger
from apps.contracts import queries as contracts
from kestrel.core.paging import Page
from kestrel.core.schema import Day, Schema

from .fields import Amount, WithReason

router = Router(tags=["Arrears"], by_alias=True)


class OpenItem(Schema):
    reference: str
    due_on: date
    amount: Decimal
    open: Decimal


class ReminderOut(Schema):
    level: int
    amount: Decimal
    pay_by: date


class PlanIn(Schema):
    terms: int = Field(ge=1, le=Plan.MOST_TERMS)
    first_due_on: Day
    invoice: str = Field("", description="By default, all that is open")


class TermOut(Schema):
    due_on: date
    amount: Decimal


class PlanOut(Schema):
    id: int
    amount: Decimal
    ends_on: date
    terms: list[TermOut]

    @classmethod
    def of(cls, plan: Plan) -> "PlanOut":
        terms = list(map(TermOut.model_validate, plan.terms.all()))
        return cls(id=plan.pk, amount=plan.amount, ends_on=plan.ends_on, terms=terms)


class HoldIn(WithReason):
    invoice: str = Field("", description="Makes it a dispute of that invoice")


class HoldOut(WithReason):
    id: int
    placed_on: date
    lifted_on: date | None


class GoodwillIn(WithReason):
    amount: Amount
    with_vat: bool = Field(True, description="False where it makes up for damage")


class WriteOffIn(WithReason):
    amount: Amount | None = Field(None, description="By default, all that is open")
    invoice: str = ""


class ReversalIn(WithReason):
    entry: int = Field(description="The id of a goodwill or write-off line of the statement")


class RetryIn(Schema):
    invoice: str = Field("", description="By default, all that are stopped")


class PositionOut(Schema):
    owed: Decimal = Field(description="The balance, once a refund at the bank has been paid")
    at_bank: Decimal
    refunding: Decimal
    in_plan: Decimal
    disputed: Decimal
    written_off: Decimal
    awaiting_rebill: Decimal
    refundable: Decimal


class NewBalance(Schema):
    balance: Decimal


@router.get("/customers/{id}/open-items", response=Page[OpenItem])
def list_open_items(request: HttpRequest, id: str) -> Page[OpenItem]:
    items = [
        OpenItem(reference=i.entry.reference, due_on=i.due_on, amount=i.amount, open=i.open)
        for i in queries.open_debts(contracts.customer(id).pk)
    ]
    return Page(items=items, next=None)


@router.get("/customers/{id}/position", response=PositionOut)
def get_position(request: HttpRequest, id: str) -> queries.Position:
    """What the customer owes, and what is being done about it."""
    return queries.position(contracts.customer(id).pk, today=timezone.localdate())


@router.post("/customers/{id}/set-off", response=PositionOut)
def set_off(request: HttpRequest, id: str) -> queries.Position:
    """Sets credit against debts and write-offs now, as each collection and statement does."""
    operations.set_off([contracts.customer(id).pk], on=timezone.localdate())
    return queries.position(id, today=timezone.localdate())


@router.post("/customers/{id}/allow-debits", response=PositionOut)
def allow_debits(request: HttpRequest, id: str, body: RetryIn) -> queries.Position:
    """Lets collections take again what the customer refused, or what failed too often."""
    operations.allow_debits(id, invoice=body.invoice, today=timezone.localdate())
    return queries.position(id, today=timezone.localdate())


@router.post("/customers/{id}/reminders", response={201: ReminderOut})
def send_reminder(request: HttpRequest, id: str) -> Status[object]:
    return Status(201, operations.send_reminder(id, today=timezone.localdate()))


@router.post("/customers/{id}/payment-plans", response={201: PlanOut})
def agree_plan(request: HttpRequest, id: str, body: PlanIn) -> Status[PlanOut]:
    plan = operations.agree_plan(id, **body.model_dump(), today=timezone.localdate())
    return Status(201, PlanOut.of(plan))


@router.post("/payment-plans/{id}/end", response=PlanOut)
def end_plan(request: HttpRequest, id: int) -> PlanOut:
    plan = get_object_or_404(Plan, pk=id)
    operations.end_plan(plan, today=timezone.localdate())
    return PlanOut.of(plan)


@router.post("/customers/{id}/reminder-holds", response={201: HoldOut})
def place_hold(request: HttpRequest, id: str, body: HoldIn) -> Status[Hold]:
    return Status(201, operations.place_hold(id, **body.model_dump(), today=timezone.localdate()))


@router.post("/reminder-holds/{id}/lift", response=HoldOut)
def lift_hold(request: HttpRequest, id: int) -> Hold:
    hold = get_object_or_404(Hold, pk=id)
    operations.lift_hold(hold, today=timezone.localdate())
    return hold


@router.post("/customers/{id}/goodwill", response={201: NewBalance})
def grant_goodwill(request: HttpRequest, id: str, body: GoodwillIn) -> Status[NewBalance]:
    operations.grant_goodwill(id, **body.model_dump(), today=timezone.localdate())
    return Status(201, NewBalance(balance=ledger.balance(id)))


@router.post("/customers/{id}/write-offs", response={201: NewBalance})
def write_off(request: HttpRequest, id: str, body: WriteOffIn) -> Status[NewBalance]:
    operations.write_off(id, **body.model_dump(), today=timezone.localdate())
    return Status(201, NewBalance(balance=ledger.balance(id)))


@router.post("/customers/{id}/reversals", response={201: NewBalance})
def reverse_adjustment(request: HttpRequest, id: str, body: ReversalIn) -> Status[NewBalance]:
    """Takes back goodwill, or what still stands of a write-off."""
    operations.reverse_adjustment(id, **body.model_dump(), today=timezone.localdate())
    return Status(201, NewBalance(balance=ledger.balance(id)))
