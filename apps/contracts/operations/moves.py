"""Announcing a move, and changing or canceling it."""

from datetime import date, datetime
from uuid import UUID

from django.conf import settings
from django.db import transaction

from apps.contracts import notices, queries
from apps.contracts.events import AskMarketAboutMove
from apps.contracts.models import Contract, Ending, Move, MoveLeg
from apps.contracts.schemas import LegIn, MoveChange, MoveIn
from kestrel.core.refusals import Conflict, Refusal
from kestrel.events.bus import publish
from kestrel.events.sagas import operations as sagas

from . import endings, rows
from .contracts import insert_contracts, lock_contracts
from .customers import check_not_anonymised
from .move_saga import MOVE_HOUSE
from .move_steps import flag_blocked_moves, locked_legs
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
    """Once it has begun, only the side of moving in can still change."""
    move = _lock(move_id)
    first, *others = (
        LegIn(contract=leg.contract_id, new_ean=leg.reservation.connection_id)
        for leg in move.moving_legs
    )
    form = MoveIn(
        contract=first.contract,
        new_ean=change.new_ean or first.new_ean,
        move_out_on=change.move_out_on or move.move_out_on,
        move_in_on=change.move_in_on or move.move_in_on,
        also=others if change.also is None else change.also,
        ends=[leg.contract_id for leg in move.ending_legs] if change.ends is None else change.ends,
    )
    if queries.move_is_waiting(move):
        reserved = [leg.new_contract_id for leg in move.moving_legs]
        move.legs.all().delete()
        Contract.of_any_status.filter(pk__in=reserved).delete()
        rows.update(move, {"move_out_on": form.move_out_on, "move_in_on": form.move_in_on})
        return _plan(move, form, _lock_movable(form), now=now)
    as_begun = {leg.contract_id: bool(leg.new_contract_id) for leg in move.legs.all()}
    as_asked = {pk: pk not in form.ends for pk in form.contracts}
    leaves_alike = (form.move_out_on, as_asked) == (move.move_out_on, as_begun)
    if not (leaves_alike and queries.move_in_can_change(move)):
        raise MoveHasBegun(
            "This move has begun. Only the day and the address of moving in can change, and only "
            "until that day."
        )
    return _reserve_again(move, form, now=now)


@transaction.atomic
def cancel_move(move_id: UUID | str, *, reason: str = "", now: datetime) -> Move:
    move = _lock(move_id)
    if not queries.move_is_waiting(move):
        raise MoveHasBegun(f"This move no longer waits for its date; it is {move.saga.status}.")
    sagas.abort(move.pk, reason=reason or "It was called off before its date.", now=now)
    return queries.move(move.pk)


@transaction.atomic
def clear_move(move_id: UUID, *, now: datetime) -> None:
    """The market has confirmed all of it, so it goes on from its date."""
    rows.update(_lock(move_id), {"awaits_market": False})
    sagas.wake(move_id, now=now)


@transaction.atomic
def refuse_move(move_id: UUID, *, reason: str, now: datetime) -> None:
    """The market will not have it. What has been done is compensated."""
    rows.update(_lock(move_id), {"note_for_staff": "The market did not confirm it."})
    sagas.abort(move_id, reason=reason, now=now)


def mark_move_seen(move_id: UUID) -> None:
    Move.objects.filter(pk=move_id).update(needs_attention=False)


def _lock(move_id: UUID | str) -> Move:
    sagas.lock(queries.move(move_id).pk)
    return queries.move(move_id)


def _lock_movable(form: MoveIn) -> list[Contract]:
    """In the form's order."""
    ids = form.contracts
    found = {contract.id: contract for contract in lock_contracts(ids)}
    for contract_id in ids:
        if contract_id not in found:
            raise rows.UnknownReference(f"There is no contract {contract_id}.")
        if ids.count(contract_id) > 1:
            raise InvalidMove(f"The contract {contract_id} is given twice.")
        contract = found[contract_id]
        endings.check_not_moving(contract)
        endings.check_can_end(contract, form.move_out_on)
        check_not_anonymised(contract.customer_id)
        if (ending := endings.standing_ending(contract)) and ending.cause != Ending.Cause.AGREED:
            raise endings.AlreadyEnded(f"{contract} ends on {ending.ends_on}. Reopen it first.")
    return [found[contract_id] for contract_id in ids]


def _plan(move: Move, form: MoveIn, contracts: list[Contract], *, now: datetime) -> Move:
    legs = []
    for contract in contracts:
        if contract.customer_id != move.customer_id:
            raise InvalidMove(f"{contract} is another customer's, so it cannot move along.")
        legs.append(MoveLeg(move=move, contract=contract))
    for leg, asked in zip(legs, form.legs, strict=False):
        _point_to(leg, asked.new_ean, starts_on=form.move_in_on, ends_on=leg.contract.ends_on)
    insert_contracts([leg.new_contract for leg in legs if leg.new_contract])
    MoveLeg.objects.bulk_create(legs)
    flag_blocked_moves(legs)
    return _confirm(move, now=now)


def _reserve_again(move: Move, form: MoveIn, *, now: datetime) -> Move:
    legs = [leg for leg in locked_legs(move.pk) if leg.new_contract]
    released = Contract.of_any_status.filter(pk__in=[leg.new_contract_id for leg in legs])
    released.update(status=Contract.Status.CANCELED)
    eans = {leg.contract: leg.new_ean for leg in form.legs}
    for leg in legs:
        ends_on = leg.reservation.ends_on
        _point_to(leg, eans[leg.contract_id], starts_on=form.move_in_on, ends_on=ends_on)
    insert_contracts([leg.reservation for leg in legs])
    MoveLeg.objects.bulk_update(legs, ["new_connection", "new_contract"])
    released.delete()
    rows.update(move, {"move_in_on": form.move_in_on})
    return _confirm(move, now=now)


def _point_to(leg: MoveLeg, ean: str, *, starts_on: date, ends_on: date | None) -> None:
    """Gives the leg a reservation, which is still to be stored."""
    contract = leg.contract
    if ean == contract.connection_id:
        raise InvalidMove(f"{contract} is on {ean} already.")
    if starts_on < contract.starts_on:
        raise InvalidMove(f"{contract} starts on {contract.starts_on}, after moving in.")
    if ends_on and ends_on <= starts_on:
        raise endings.AlreadyEnded(f"{contract} ends on {ends_on}, before moving in.")
    new = following(contract, starts_on=starts_on)
    new.status, new.connection_id, new.ends_on = Contract.Status.RESERVED, ean, ends_on
    leg.new_connection_id, leg.new_contract = ean, new


def _confirm(move: Move, *, now: datetime) -> Move:
    notices.move_planned(queries.move(move.pk))
    if settings.KESTREL_MARKET_GATEWAY or move.awaits_market:
        rows.update(move, {"awaits_market": True})
        publish(AskMarketAboutMove(saga_id=move.pk))
    sagas.wake(move.pk, now=now)
    return queries.move(move.pk)
