"""Reading and changing one customer is the portal's route, since its answer has `usageUpTo`."""

from typing import Annotated

from django.http import HttpRequest
from django.utils import timezone
from ninja import Body, Query, Router, Status

from apps.contracts import operations, queries
from apps.contracts.models import Consent, Customer
from apps.contracts.schemas import (
    AppointmentIn,
    BankAccountIn,
    CustomerIn,
    CustomerOut,
    MandateChange,
)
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
    """Amends the mandate, or replaces it by a newly signed one. The customer is mailed a notice."""
    mandate = operations.change_bank_account(
        customer_id=id,
        iban=body.iban,
        signed_on=body.mandate_signed_on,
        reference=body.mandate_reference,
        bic=body.bic or "",
        now=timezone.now(),
    )
    return CustomerOut.of([mandate.customer])[0]


@router.patch("/customers/{id}/mandate", response=CustomerOut)
def amend_mandate(request: HttpRequest, id: str, body: MandateChange) -> CustomerOut:
    """The mandate stays the one that was signed. Its next debit tells the bank what changed."""
    return CustomerOut.of([operations.amend_mandate(id, body).customer])[0]


@router.put("/customers/{id}/administrator", response=CustomerOut)
def appoint_administrator(request: HttpRequest, id: str, body: AppointmentIn) -> CustomerOut:
    """From now on they get the post. With an `iban`, a mandate on another account ends."""
    return CustomerOut.of([operations.appoint_administrator(id, body, now=timezone.now())])[0]


@router.delete("/customers/{id}/administrator", response=CustomerOut)
def end_administration(request: HttpRequest, id: str) -> CustomerOut:
    """The bank account and mandate stay as they are."""
    return CustomerOut.of([operations.end_administration(id)])[0]


@router.put("/customers/{id}/consent", response=CustomerOut)
def give_consent(request: HttpRequest, id: str) -> CustomerOut:
    """Records consent to quarter-hour data."""
    customer = queries.customer(id)
    operations.give_consent([id], source=Consent.Source.API, now=timezone.now())
    return CustomerOut.of([customer])[0]


@router.delete("/customers/{id}/consent", response=CustomerOut)
def withdraw_consent(request: HttpRequest, id: str) -> CustomerOut:
    """Refused while the customer has a dynamic contract."""
    operations.withdraw_consent(id, now=timezone.now())
    return CustomerOut.of([queries.customer(id)])[0]
