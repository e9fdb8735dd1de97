from itertools import groupby
from typing import Annotated

from django.http import HttpRequest
from ninja import Body, Query, Router, Status

from apps.contracts import operations, queries
from apps.contracts.models import Connection, SharedGridFee
from apps.contracts.schemas import ConnectionChange, ConnectionForm, SharedGridFeesForm
from kestrel.core.paging import Page, Paging

from .bodies import created, listed, one_or_many, page_of

router = Router(tags=["Connections"], by_alias=True)

Connections = Annotated[ConnectionForm | list[ConnectionForm], one_or_many(ConnectionForm)]
SharedFees = Annotated[
    SharedGridFeesForm | list[SharedGridFeesForm], one_or_many(SharedGridFeesForm)
]


@router.post("/connections", response={201: ConnectionForm | list[ConnectionForm]})
def add_connections(
    request: HttpRequest, body: Body[Connections]
) -> Status[ConnectionForm | list[ConnectionForm]]:
    """One or an array; all or nothing."""
    operations.add_connections(listed(body))
    return created(body, listed(body))


@router.get("/connections", response=Page[ConnectionForm])
def list_connections(
    request: HttpRequest, paging: Query[Paging], postcode: str | None = None
) -> Page[ConnectionForm]:
    found = queries.connections_at(postcode=postcode) if postcode else Connection.objects.all()
    return page_of(found, ConnectionForm.of, paging)


@router.get("/connections/{ean}", response=ConnectionForm)
def get_connection(request: HttpRequest, ean: str) -> ConnectionForm:
    return ConnectionForm.of([queries.connection(ean)])[0]


@router.patch("/connections/{ean}", response=ConnectionForm)
def change_connection(request: HttpRequest, ean: str, body: ConnectionChange) -> ConnectionForm:
    return ConnectionForm.of([operations.change_connection(ean, body)])[0]


@router.get("/grid-fees", response=Page[SharedGridFeesForm])
def list_shared_grid_fees(request: HttpRequest) -> Page[SharedGridFeesForm]:
    """The fees that connections share by operator and capacity, all on one page."""
    tariffs = groupby(SharedGridFee.objects.all(), lambda fee: (fee.grid_operator, fee.capacity))
    items = [
        SharedGridFeesForm.model_validate(
            {"grid_operator": operator, "capacity": capacity, "fees": list(fees)}
        )
        for (operator, capacity), fees in tariffs
    ]
    return Page(items=items, next=None)


@router.put("/grid-fees", response=Page[SharedGridFeesForm])
def set_shared_grid_fees(request: HttpRequest, body: Body[SharedFees]) -> Page[SharedGridFeesForm]:
    """Replaces the fees of each operator and capacity that is sent, and leaves the others."""
    operations.set_shared_grid_fees(listed(body))
    return list_shared_grid_fees(request)
