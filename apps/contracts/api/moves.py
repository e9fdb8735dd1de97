from django.http import HttpRequest
from django.utils import timezone
from ninja import Query, Router, Status

from apps.contracts import operations, queries
from apps.contracts.schemas import MoveCancellation, MoveChange, MoveIn, MoveOut
from kestrel.core.paging import Page, Paging
from kestrel.events.sagas import operations as sagas
from kestrel.events.sagas.models import Saga

from .bodies import page_of

router = Router(tags=["Moves"], by_alias=True)


@router.post("/moves", response={202: MoveOut})
def announce_move(request: HttpRequest, body: MoveIn) -> Status[MoveOut]:
    """Reserves the new connection now; the move itself waits for `moveOutOn`."""
    return Status(202, MoveOut.of([operations.announce_move(body, now=timezone.now())])[0])


@router.get("/moves", response=Page[MoveOut])
def list_moves(
    request: HttpRequest,
    paging: Query[Paging],
    customer: str | None = None,
    status: Saga.Status | None = None,
) -> Page[MoveOut]:
    found = queries.moves() if customer is None else queries.moves_of(customer)
    return page_of(found.filter(saga__status=status) if status else found, MoveOut.of, paging)


@router.get("/moves/{id}", response=MoveOut)
def get_move(request: HttpRequest, id: str) -> MoveOut:
    return MoveOut.of([queries.move(id)])[0]


@router.patch("/moves/{id}", response=MoveOut)
def change_move(request: HttpRequest, id: str, body: MoveChange) -> MoveOut:
    """Until its date. After that `moveInOn` and the new EANs alone, until the day of moving in."""
    return MoveOut.of([operations.change_move(id, body, now=timezone.now())])[0]


@router.post("/moves/{id}/cancel", response=MoveOut)
def cancel_move(request: HttpRequest, id: str, body: MoveCancellation | None = None) -> MoveOut:
    """Until its date."""
    move = operations.cancel_move(id, reason=body.reason if body else "", now=timezone.now())
    return MoveOut.of([move])[0]


@router.post("/moves/{id}/retry", response=MoveOut)
def retry_move(request: HttpRequest, id: str) -> MoveOut:
    """Tries a stuck move's compensation again."""
    sagas.retry(queries.move(id).pk, now=timezone.now())
    return get_move(request, id)
