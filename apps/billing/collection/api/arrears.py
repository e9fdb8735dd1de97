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


class WriteOffIn(WithReason):
    amount: Amount | None = Field(None, description="By default, all that is open")
    invoice: str = ""


class NewBalance(Schema):
    balance: Decimal


@router.get("/customers/{id}/open-items", response=Page[OpenItem])
def list_open_items(request: HttpRequest, id: str) -> Page[OpenItem]:
    items = [
        OpenItem(reference=i.entry.reference, due_on=i.due_on, amount=i.amount, open=i.open)
        for i in queries.open_debts(contracts.customer(id).pk)
    ]
    return Page(items=items, next=None)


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
