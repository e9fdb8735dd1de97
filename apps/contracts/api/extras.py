from typing import Annotated

from django.http import HttpRequest
from django.utils import timezone
from ninja import Body, Query, Router, Status

from apps.contracts import operations, queries
from apps.contracts.operations import Notice
from apps.contracts.schemas import ExtraChange, ExtraForm, ExtraOut
from kestrel.core.paging import Page
from kestrel.core.schema import Schema

from .bodies import created, listed, one_or_many

router = Router(tags=["Extras and discounts"], by_alias=True)

Extras = Annotated[ExtraForm | list[ExtraForm], one_or_many(ExtraForm)]
Added = ExtraOut | list[ExtraOut]


class Footing(Schema):
    """As for a price."""

    correction: bool = False
    notice_given: bool = False


def _notice(footing: Footing | None = None) -> Notice:
    return Notice(today=timezone.localdate(), **vars(footing or Footing()))


@router.post("/contracts/{id}/extras", response={201: Added})
def add_contract_extras(request: HttpRequest, id: str, body: Body[Extras]) -> Status[Added]:
    """One or an array. The next bill run corrects days that have been billed."""
    extras = operations.add_extras(queries.contract(id), listed(body), _notice())
    return created(body, list(map(ExtraOut.model_validate, extras)))


@router.get("/contracts/{id}/extras", response=Page[ExtraOut])
def list_contract_extras(request: HttpRequest, id: str) -> Page[ExtraOut]:
    """Its own, without those of its product."""
    return Page[ExtraOut](items=queries.contract(id).extras.all(), next=None)


@router.patch("/contracts/{id}/extras/{int:extra}", response=ExtraOut)
def change_contract_extra(request: HttpRequest, id: str, extra: int, body: ExtraChange) -> object:
    """To end one, give it a `to`."""
    return operations.change_extra(queries.contract(id), extra, body, _notice())


@router.delete("/contracts/{id}/extras/{int:extra}", response={204: None})
def remove_contract_extra(request: HttpRequest, id: str, extra: int) -> Status[None]:
    """For a mistake: the next bill run takes back what was billed of it."""
    operations.remove_extra(queries.contract(id), extra, _notice())
    return Status(204, None)


@router.post("/products/{code}/extras", response={201: Added})
def add_product_extras(
    request: HttpRequest, code: str, body: Body[Extras], footing: Query[Footing]
) -> Status[Added]:
    """For all its contracts. What makes them dearer follows the rules of a price."""
    extras = operations.add_extras(queries.product(code), listed(body), _notice(footing))
    return created(body, list(map(ExtraOut.model_validate, extras)))


@router.get("/products/{code}/extras", response=Page[ExtraOut])
def list_product_extras(request: HttpRequest, code: str) -> Page[ExtraOut]:
    return Page[ExtraOut](items=queries.product(code).extras.all(), next=None)


@router.patch("/products/{code}/extras/{int:extra}", response=ExtraOut)
def change_product_extra(
    request: HttpRequest, code: str, extra: int, body: ExtraChange, footing: Query[Footing]
) -> object:
    return operations.change_extra(queries.product(code), extra, body, _notice(footing))


@router.delete("/products/{code}/extras/{int:extra}", response={204: None})
def remove_product_extra(
    request: HttpRequest, code: str, extra: int, footing: Query[Footing]
) -> Status[None]:
    operations.remove_extra(queries.product(code), extra, _notice(footing))
    return Status(204, None)
