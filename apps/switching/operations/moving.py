"""The market's part in a move. The saga is that of `contracts`, and waits until it is cleared."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from apps.contracts import operations as contracts
from apps.contracts.models import Move
from apps.contracts.queries import move as find_move
from apps.contracts.schemas import MoveChange
from apps.switching.models import MarketRequest
from apps.switching.queries.messages import wanted_by
from kestrel.core.refusals import Refusal
from kestrel.events.sagas import operations as sagas
from kestrel.events.sagas.models import Saga

from . import requests
from .requests import Kind


@transaction.atomic
def follow_move(move_id: UUID, *, now: datetime) -> None:
    """Asks for what the move needs now, and takes back what it no longer does."""
    saga = sagas.lock(move_id)
    is_on = saga.status in (Saga.Status.RUNNING, Saga.Status.COMPLETED)
    needed = {_key(each): each for each in _needs(find_move(move_id))} if is_on else {}
    asked = {_key(each): each for each in wanted_by(move_id)}
    requests.take_back([each for key, each in asked.items() if key not in needed], now=now)
    for key, request in needed.items():
        if key not in asked:
            requests.ask(request, now=now)
    if saga.status == Saga.Status.RUNNING and all(each.is_confirmed for each in wanted_by(move_id)):
        contracts.clear_move(move_id, now=now)


def hear(request: MarketRequest, *, now: datetime) -> None:
    """The contracts move together, so another date for one is asked for the others too."""
    assert request.saga
    move_id = request.saga.pk
    move = find_move(move_id)
    is_needed = (request.kind, request.ean, request.on) in map(_key, _needs(move))
    if move.saga.status == Saga.Status.RUNNING and is_needed:
        if not request.is_confirmed:
            contracts.refuse_move(move_id, reason=_failure(request), now=now)
        elif request.day != request.on:
            side = "move_in_on" if request.kind == Kind.MOVE_IN else "move_out_on"
            try:
                contracts.change_move(
                    move_id, MoveChange.model_validate({side: request.day}), now=now
                )
            except Refusal as refusal:
                requests.flag(request, f"The move cannot follow the market's date. {refusal}")
                contracts.refuse_move(move_id, reason=_failure(request), now=now)
    follow_move(move_id, now=now)


def _failure(request: MarketRequest) -> str:
    """For the saga, whose reason customers may see. The market's own words stay in the request."""
    return f"The market did not confirm this: {request.get_kind_display().lower()}, {request.ean}."


def _needs(move: Move) -> list[MarketRequest]:
    return [
        MarketRequest(
            kind=kind,
            ean=ean,
            commodity=leg.contract.connection.commodity,
            on=on,
            contract=leg.contract,
            saga=move.saga,
        )
        for leg in move.legs.all()
        for kind, ean, on in [
            (Kind.MOVE_OUT, leg.contract.connection_id, move.move_out_on),
            (Kind.MOVE_IN, leg.new_connection_id, move.move_in_on),
        ]
        if ean
    ]


def _key(request: MarketRequest) -> tuple[object, ...]:
    return request.kind, request.ean, request.day
