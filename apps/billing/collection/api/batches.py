"""Collections and refund files."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Query, Router, Status
from pydantic import Field

from apps.billing.collection import operations, queries
from apps.billing.collection.models import Batch, Order
from apps.billing.ledger.queries import balance_annotation
from kestrel.access.auth import token_of
from kestrel.core.downloads import download
from kestrel.core.paging import Page, Paging
from kestrel.core.schema import Day, Schema

router = Router(tags=["Collection"], by_alias=True)

XML: dict[str, Any] = {"responses": {200: {"content": {"application/xml": {}}}}}


class CollectionIn(Schema):
    collect_on: Day = Field(description="Moves on to a bank business day after today")
    leave_unusual: bool = Field(False, description="Leaves out the debits that stand out")


class RefundsIn(Schema):
    customers: list[str] = Field(min_length=1, max_length=10_000)
    pay_on: Day | None = Field(None, description="By default, the next bank business day")


class BatchOut(Schema):
    id: str
    status: Batch.Status
    count: int
    total: Decimal
    created_at: datetime


class CollectionOut(BatchOut):
    execute_on: date = Field(alias="collectOn")


class RefundsOut(BatchOut):
    execute_on: date = Field(alias="payOn")
    approved_by: str


class OrderOut(Schema):
    end_to_end_id: str = Field(description="The invoices of a joint debit share it")
    customer: str
    invoice: str | None
    amount: Decimal
    status: Order.Status
    return_reason: str | None
    unusual: str | None = Field(description="Why it stands out. Those come first")

    @classmethod
    def of(cls, order: Order) -> "OrderOut":
        return cls(
            end_to_end_id=order.end_to_end_id,
            customer=order.customer_id,
            invoice=order.item.entry.reference if order.item else None,
            amount=order.amount,
            status=Order.Status(order.status),
            return_reason=order.return_reason or None,
            unusual=order.unusual or None,
        )


class InCredit(Schema):
    id: str = Field(alias="customer")
    balance: Decimal


def _collection(id: str) -> Batch:
    return get_object_or_404(queries.batches(Batch.Kind.COLLECTION), pk=id)


def _refunds(id: str) -> Batch:
    return get_object_or_404(queries.batches(Batch.Kind.REFUNDS), pk=id)


@router.post("/collections", response={201: CollectionOut})
def collect(request: HttpRequest, body: CollectionIn) -> Status[Batch]:
    """Debits what is due by that day. 409 `nothing_to_collect` says why when nothing is."""
    now = timezone.now()
    return Status(
        201, operations.collect(on=body.collect_on, now=now, leave_unusual=body.leave_unusual)
    )


@router.get("/collections", response=Page[CollectionOut])
def list_collections(request: HttpRequest, paging: Query[Paging]) -> Page[CollectionOut]:
    return paging.page(queries.batches(Batch.Kind.COLLECTION), CollectionOut.model_validate)


@router.get("/collections/{id}", response=CollectionOut)
def get_collection(request: HttpRequest, id: str) -> Batch:
    return _collection(id)


@router.get("/collections/{id}/debits", response=Page[OrderOut])
def list_debits(request: HttpRequest, id: str, paging: Query[Paging]) -> Page[OrderOut]:
    return paging.page(_collection(id).orders.select_related("item__entry"), OrderOut.of)


@router.get("/collections/{id}/pain008", openapi_extra=XML)
def get_pain008(request: HttpRequest, id: str) -> HttpResponse:
    return download(f"{id}.xml", operations.bank_file(_collection(id)), "application/xml")


@router.post("/collections/{id}/sent", response=CollectionOut)
def mark_collection_sent(request: HttpRequest, id: str) -> Batch:
    return operations.mark_sent(_collection(id))


@router.post("/collections/{id}/cancel", response=CollectionOut)
def cancel_collection(request: HttpRequest, id: str) -> Batch:
    return operations.cancel_batch(_collection(id))


@router.get("/credit-balances", response=Page[InCredit])
def list_credit_balances(request: HttpRequest, paging: Query[Paging]) -> Page[InCredit]:
    """The customers whose refund could be approved."""
    found = queries.awaiting_refund().annotate(balance=balance_annotation())
    return paging.page(found, InCredit.model_validate)


@router.post("/refunds", response={201: RefundsOut})
def approve_refunds(request: HttpRequest, body: RefundsIn) -> Status[Batch]:
    """Approves paying these customers their credit, and makes the file."""
    batch = operations.approve_refunds(
        body.customers,
        on=body.pay_on or timezone.localdate(),
        approved_by=f"Token {token_of(request)}",
        now=timezone.now(),
    )
    return Status(201, batch)


@router.get("/refunds", response=Page[RefundsOut])
def list_refunds(request: HttpRequest, paging: Query[Paging]) -> Page[RefundsOut]:
    return paging.page(queries.batches(Batch.Kind.REFUNDS), RefundsOut.model_validate)


@router.get("/refunds/{id}", response=RefundsOut)
def get_refunds(request: HttpRequest, id: str) -> Batch:
    return _refunds(id)


@router.get("/refunds/{id}/transfers", response=Page[OrderOut])
def list_transfers(request: HttpRequest, id: str, paging: Query[Paging]) -> Page[OrderOut]:
    return paging.page(_refunds(id).orders.all(), OrderOut.of)


@router.get("/refunds/{id}/pain001", openapi_extra=XML)
def get_pain001(request: HttpRequest, id: str) -> HttpResponse:
    return download(f"{id}.xml", operations.bank_file(_refunds(id)), "application/xml")


@router.post("/refunds/{id}/sent", response=RefundsOut)
def mark_refunds_sent(request: HttpRequest, id: str) -> Batch:
    return operations.mark_sent(_refunds(id))


@router.post("/refunds/{id}/cancel", response=RefundsOut)
def cancel_refunds(request: HttpRequest, id: str) -> Batch:
    return operations.cancel_batch(_refunds(id))
