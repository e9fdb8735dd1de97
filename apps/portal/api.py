from django.http import HttpRequest
from django.utils import timezone
from ninja import Query, Router
from pydantic import BaseModel, Field

from apps.contracts import operations as contract_operations
from apps.contracts import queries as contracts
from apps.contracts.models import Customer
from apps.contracts.schemas import CustomerChange, CustomerOut
from apps.portal import queries
from apps.portal.schemas import CostsOut, CustomerWithUsage, UsageOut
from apps.portal.zooms import Resolution
from kestrel.core.schema import Day

router = Router(tags=["Usage"], by_alias=True)


class UsageAsked(BaseModel):
    start: Day | None = Field(None, alias="from", description="Else the first day with readings")
    to: Day | None = Field(None, description="Not included. Else up to the last day with readings")
    resolution: Resolution = Resolution.DAY


class CostsAsked(BaseModel):
    start: Day | None = Field(None, alias="from", description="Else the contract's first day")
    to: Day | None = Field(None, description="Not included. Else up to and including today")
    resolution: Resolution = Resolution.DAY


@router.get("/connections/{ean}/usage", response=UsageOut)
def get_usage(request: HttpRequest, ean: str, asked: Query[UsageAsked]) -> UsageOut:
    return queries.usage_report(
        ean,
        start=asked.start,
        end=asked.to,
        resolution=asked.resolution,
        today=timezone.localdate(),
    )


@router.get("/contracts/{id}/costs", response=CostsOut)
def get_costs(request: HttpRequest, id: str, asked: Query[CostsAsked]) -> CostsOut:
    """What each stretch adds to its settlement year, so that all add up to the invoices."""
    return queries.cost_report(
        contracts.contract(id),
        start=asked.start,
        end=asked.to,
        resolution=asked.resolution,
        today=timezone.localdate(),
    )


@router.get("/customers/{id}", response=CustomerWithUsage, tags=["Customers"])
def get_customer(request: HttpRequest, id: str) -> CustomerWithUsage:
    return _with_usage(contracts.customer(id))


@router.patch("/customers/{id}", response=CustomerWithUsage, tags=["Customers"])
def change_customer(request: HttpRequest, id: str, body: CustomerChange) -> CustomerWithUsage:
    """A key that is left out keeps its value."""
    return _with_usage(contract_operations.change_customer(id, body))


def _with_usage(customer: Customer) -> CustomerWithUsage:
    up_to = queries.usage_up_to([customer.pk], today=timezone.localdate())[customer.pk]
    return CustomerWithUsage(**dict(CustomerOut.of([customer])[0]), usage_up_to=up_to)
