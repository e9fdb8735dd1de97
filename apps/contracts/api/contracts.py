from typing import Annotated

from django.http import HttpRequest
from django.utils import timezone
from ninja import Body, Query, Router, Status

from apps.contracts import operations, queries
from apps.contracts.models import Contract
from apps.contracts.schemas import (
    ContractChange,
    ContractIn,
    ContractOut,
    NextProductIn,
    ReopeningIn,
    VoidingIn,
)
from kestrel.core.paging import Page, Paging

from .bodies import created, listed, one_or_many, page_of

router = Router(tags=["Contracts"], by_alias=True)

Contracts = Annotated[ContractIn | list[ContractIn], one_or_many(ContractIn)]


@router.post("/contracts", response={201: ContractOut | list[ContractOut]})
def add_contracts(
    request: HttpRequest, body: Body[Contracts]
) -> Status[ContractOut | list[ContractOut]]:
    """One or an array; all or nothing."""
    contracts = operations.add_contracts(listed(body), now=timezone.now())
    return created(body, ContractOut.of(contracts))


@router.get("/contracts", response=Page[ContractOut])
def list_contracts(
    request: HttpRequest,
    paging: Query[Paging],
    customer: str | None = None,
    ean: str | None = None,
    product: str | None = None,
) -> Page[ContractOut]:
    filters = {"customer": customer, "connection": ean, "product": product}
    found = Contract.objects.filter(**{k: v for k, v in filters.items() if v is not None})
    return page_of(found, ContractOut.of, paging)


@router.get("/contracts/{id}", response=ContractOut)
def get_contract(request: HttpRequest, id: str) -> ContractOut:
    return ContractOut.of([queries.contract(id)])[0]


@router.patch("/contracts/{id}", response=ContractOut)
def change_contract(request: HttpRequest, id: str, body: ContractChange) -> ContractOut:
    return ContractOut.of([operations.change_contract(id, body)])[0]


@router.post("/contracts/{id}/reopen", response=ContractOut)
def reopen_contract(request: HttpRequest, id: str, body: ReopeningIn | None = None) -> ContractOut:
    """Reverses an ending, at most up to the next occupant's start. A final invoice is credited."""
    operations.reopen_contract(id, reason=body.reason if body else "", now=timezone.now())
    return get_contract(request, id)


@router.post("/contracts/{id}/cancel", response=ContractOut)
def cancel_contract(request: HttpRequest, id: str) -> ContractOut:
    """A household's cancellation within the cooling-off period."""
    return ContractOut.of([operations.cancel_in_cooling_off(id, now=timezone.now())])[0]


@router.post("/contracts/{id}/void", response=ContractOut)
def void_contract(request: HttpRequest, id: str, body: VoidingIn | None = None) -> ContractOut:
    """For one that was entered by mistake. Its invoices are credited; its connection is free."""
    voided = operations.void_contract(id, reason=body.reason if body else "", now=timezone.now())
    return ContractOut.of([voided])[0]


@router.post("/contracts/{id}/change-product", response={201: ContractOut})
def change_product_of(request: HttpRequest, id: str, body: NextProductIn) -> Status[ContractOut]:
    """Ends this contract, and answers with the one that follows it."""
    successor = operations.change_product_of(id, body, now=timezone.now())
    return Status(201, get_contract(request, successor.id))
