"""Payments through a provider."""

from datetime import datetime
from decimal import Decimal
from uuid import UUID

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import Field

from apps.billing.collection import queries
from apps.billing.collection.models import OnlinePayment
from apps.contracts import queries as contracts
from kestrel.core.paging import Page, Paging
from kestrel.core.schema import Schema

router = Router(tags=["Collection"], by_alias=True)


class OnlinePaymentOut(Schema):
    id: UUID
    provider: str
    reference: str = Field(description="The provider's id")
    description: str = Field(description="The invoices that it is for")
    amount: Decimal
    status: OnlinePayment.Status
    charged_back: Decimal
    refunded: Decimal = Field(description="At the provider")
    created_at: datetime


@router.get("/customers/{id}/online-payments", response=Page[OnlinePaymentOut])
def list_online_payments(
    request: HttpRequest, id: str, paging: Query[Paging]
) -> Page[OnlinePaymentOut]:
    found = queries.online_payments().filter(customer=contracts.customer(id))
    return paging.page(found, OnlinePaymentOut.model_validate)
