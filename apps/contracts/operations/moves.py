"""Announcing a move, and changing or canceling it while it waits for its date."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from apps.contracts import queries
from apps.contracts.models import Contract, Ending, Move, MoveLeg
from apps.contracts.schemas import LegIn, MoveChange, MoveIn
from kestrel.core.refusals import Conflict, Refusal
from kestrel.events.sagas import operations as sagas

from . import endings, rows
from .contracts import insert_contracts, lock_contracts
from .move_saga import MOVE_HOUSE
from .product_changes import following


class InvalidMove(Refusal):
    pass


class MoveHasBegun(Conflict):
    pass


@transaction.atomic
def announce_move(form: MoveIn, *, now: datetime) -> Move:
    """Reserves the new connections. With a date that has come, the move begins at once."""
    contracts = _lock_movable(form)
    move = Move.objects.create(
        saga=sagas.create(MOVE_HOUSE, now=now),
        customer=contracts[0].customer,
        move_out_on=form.move_out_on,
        move_in_on=form.move_in_on,
    )
    return _plan(move, form, contracts, now=now)


@transaction.atomic
def change_move(move_id: UUID | str, change: MoveChange, *, now: datetime) -> Move:
    move = _lock_waiting(move_id)
    legs = list(move.legs.all())
    first, *others = (
        LegIn(contract=leg.contract_id, new_ean=leg.new_connection_id) for leg in legs
    )
    form = MoveIn(
        contract=first.contract,
        new_ean=change.new_ean or first.new_ean,
        move_out_on=change.move_out_on or move.move_out_on,
        move_in_on=change.move_in_on or move.move_in_on,
        also=others if change.also is None else change.also,
    )
    move.legs.all().delete()
    Contract.of_any_status.filter(pk__in=[leg.new_contract_id for leg in legs]).delete()
    rows.update(move, {"move_out_on": form.move_out_on, "move_in_on": form.move_in_on})
    return _plan(move, form, _lock_movable(form), now=now)


@transaction.atomic
def cancel_move(move_id: UUID | str, *, reason: str = "", now: datetime) -> Move:
    move = _lock_waiting(move_id)
    sagas.abort(move.pk, reason=reason or "It was called off before its date.", now=now)
    return queries.move(move.pk)


def mark_move_seen(move_id: UUID) -> None:
    Move.objects.filter(pk=move_id).update(needs_attention=False)


def _lock_waiting(move_id: UUID | str) -> Move:
    sagas.lock(queries.move(move_id).pk)
    move = queries.move(move_id)
    if not queries.move_is_waiting(move):
        raise MoveHasBegun(f"This move no longer waits for its date; it is {move.saga.status}.")
    return move


def _lock_movable(form: MoveIn) -> list[Contract]:
    """In the order of the form's legs."""
    ids = [leg.contract for leg in form.legs]
    found = {contract.id: contract for contract in lock_contracts(ids)}
    for contract_id in ids:
        if contract_id not in found:
            raise rows.UnknownReference(f"There is no contract {contract_id}.")
        if ids.count(contract_id) > 1:
            raise InvalidMove(f"The contract {contract_id} is given twice.")
        contract = found[contract_id]
        endings.check_not_moving(contract)
        endings.check_can_end(contract, form.move_out_on)
        if form.move_in_on < contract.starts_on:
            raise InvalidMove(f"{contract} starts on {contract.starts_on}, after moving in.")
        if (ending := endings.standing_ending(contract)) and ending.cause != Ending.Cause.AGREED:
            raise endings.AlreadyEnded(f"{contract} ends on {ending.ends_on}. Reopen it first.")
        if contract.ends_on and contract.ends_on <= form.move_in_on:
            raise endings.AlreadyEnded(f"{contract} ends on {contract.ends_on}, before moving in.")
    return [found[contract_id] for contract_id in ids]


def _plan(move: Move, form: MoveIn, contracts: list[Contract], *, now: datetime) -> Move:
    legs = []
    for leg, contract in zip(form.legs, contracts, strict=True):
        if contract.customer_id != move.customer_id:
            raise InvalidMove(f"{contract} is another customer's, so it cannot move along.")
        if leg.new_ean == contract.connection_id:
            raise InvalidMove(f"{contract} is on {leg.new_ean} already.")
        new = following(contract, starts_on=form.move_in_on)
        new.status, new.connection_id = Contract.Status.RESERVED, leg.new_ean
        new.ends_on = contract.ends_on
        legs.append(
            MoveLeg(move=move, contract=contract, new_connection_id=leg.new_ean, new_contract=new)
        )
    insert_contracts([leg.new_contract for leg in legs])
    MoveLeg.objects.bulk_create(legs)
    sagas.wake(move.pk, now=now)
    return queries.move(move.pk)
