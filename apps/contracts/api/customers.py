"""Reading and changing one customer is the portal's route, since its answer has `usageUpTo`."""

from typing import Annotated

from django.http import HttpRequest
from django.utils import timezone
from ninja import Body, Query, Router, Status

from apps.contracts import operations
from apps.contracts.models import Customer
from apps.contracts.schemas import BankAccountIn, CustomerIn, CustomerOut
from kestrel.core.paging import Page, Paging

from .bodies import created, listed, one_or_many, page_of

router = Router(tags=["Customers"], by_alias=True)

Customers = Annotated[CustomerIn | list[CustomerIn], one_or_many(CustomerIn)]


@router.post("/customers", response={201: CustomerOut | list[CustomerOut]})
def add_customers(
    request: HttpRequest, body: Body[Customers]
) -> Status[CustomerOut | list[CustomerOut]]:
    """One or an array; all or nothing."""
    customers = operations.add_customers(listed(body), now=timezone.now())
    return created(body, CustomerOut.of(customers))


@router.get("/customers", response=Page[CustomerOut])
def list_customers(
    request: HttpRequest, paging: Query[Paging], email: str | None = None
) -> Page[CustomerOut]:
    found = Customer.objects.filter(email__iexact=email) if email else Customer.objects.all()
    return page_of(found, CustomerOut.of, paging)


@router.post("/customers/{id}/bank-account", response=CustomerOut)
def change_bank_account(request: HttpRequest, id: str, body: BankAccountIn) -> CustomerOut:
    """Replaces the mandate, and mails the customer a notice."""
    mandate = operations.change_bank_account(
        customer_id=id,
        iban=body.iban,
        signed_on=body.mandate_signed_on,
        reference=body.mandate_reference,
        now=timezone.now(),
    )
    return CustomerOut.of([mandate.customer])[0]
