"""This app's own steps of a move. Each can run twice, and each can come too late."""

from datetime import datetime
from uuid import UUID

from django.conf import settings

from apps.contracts import notices, queries
from apps.contracts.events import AskMarketAboutMove
from apps.contracts.models import Connection, Contract, Ending, Move, MoveLeg
from apps.contracts.queries.moves import occupant_in_the_way
from apps.contracts.schemas import Address
from kestrel.core import notation
from kestrel.core.refusals import Conflict
from kestrel.events.bus import publish
from kestrel.events.sagas.definitions import NotYet
from kestrel.events.sagas.models import Saga

from . import endings, rows
from .contracts import add_agreed_endings, check_connected, lock_contracts, note_signed
from .customers import lock_customer


class MoveIsOver(Conflict):
    pass


def end_old_contracts(move_id: UUID, *, now: datetime) -> None:
    for leg in _legs_under_way(move_id):
        if leg.ending is None:
            ending = Ending(ends_on=leg.move.move_out_on, cause=Ending.Cause.MOVE, provisional=True)
            endings.check_can_end(leg.contract, ending.ends_on)
            leg.ending = endings.place(leg.contract, ending, now=now)
            leg.save()


def reopen_old_contracts(move_id: UUID, *, now: datetime) -> str:
    """Returns what staff should know, if anything."""
    legs = locked_legs(move_id)
    notes = []
    for leg in legs:
        if leg.ending and leg.ending.stands:
            instead = endings.revoke(leg.contract, leg.ending, reason="The move failed", now=now)
            if instead and instead.cause == Ending.Cause.LET_AGAIN:
                notes.append(
                    f"{leg.contract.connection} has been let again, so {leg.contract} is open "
                    f"only up to {notation.day(instead.ends_on)}."
                )
    if notes:
        rows.update(legs[0].move, {"note_for_staff": " ".join(notes), "needs_attention": True})
    return " ".join(notes)


def start_new_contracts(move_id: UUID, *, now: datetime) -> None:
    for leg in _legs_under_way(move_id):
        old, new = leg.contract, leg.new_contract
        if new and new.status == Contract.Status.RESERVED:
            check_connected(new.connection)
            _check_vacated(new)
            # The terms may have changed since the move was announced.
            rows.update(new, old.invoicing_after(new.starts_on))
            new.follows, new.product, new.instalment = old, old.product, old.instalment
            if old.fixed_until and old.fixed_until > new.starts_on:
                new.fixed_until = old.fixed_until
            elif old.fixed_until and old.fixed_until >= leg.move.move_out_on:
                new.product = old.product.rolls_over_to or old.product
            new.status = Contract.Status.SIGNED
            new.save()
            add_agreed_endings([new], now=now)
            note_signed([new], now=now)


def cancel_new_contracts(move_id: UUID, *, now: datetime) -> None:
    for leg in locked_legs(move_id):
        if leg.new_contract and leg.new_contract.status == Contract.Status.SIGNED:
            endings.call_off(leg.new_contract, now=now)


def finish_move(saga: Saga, now: datetime) -> None:
    legs = locked_legs(saga.id)
    if saga.status == Saga.Status.COMPLETED:
        _readdress(legs[0])
    for leg in legs:
        rows.update(leg, {"under_way": False})
        if saga.status == Saga.Status.COMPLETED and leg.ending:
            rows.update(leg.ending, {"provisional": False})
        if leg.new_contract and leg.new_contract.status == Contract.Status.RESERVED:
            rows.update(leg.new_contract, {"status": Contract.Status.CANCELED})
    if saga.status != Saga.Status.COMPLETED:
        flag_blocked_moves(legs)
    move = queries.move(saga.id)
    move.saga = saga
    notices.move_outcome(move)
    if saga.status == Saga.Status.CANCELED and settings.KESTREL_MARKET_GATEWAY:
        publish(AskMarketAboutMove(saga_id=saga.id))


def flag_blocked_moves(legs: list[MoveLeg]) -> None:
    """For staff to see: somebody has reserved an address that these no longer leave in time."""
    eans = [leg.contract.connection_id for leg in legs]
    for other in MoveLeg.objects.filter(new_connection__in=eans, under_way=True):
        if occupant_in_the_way(other.reservation):
            Move.objects.filter(pk=other.move_id).update(needs_attention=True)


def locked_legs(move_id: UUID) -> list[MoveLeg]:
    """Read after the locks on their old and new contracts have been taken."""
    legs = MoveLeg.objects.filter(move=move_id)
    pairs = legs.values_list("contract", "new_contract")
    lock_contracts([pk for pair in pairs for pk in pair if pk])
    return list(legs.select_related("move", "contract", "new_contract", "ending"))


def _check_vacated(reservation: Contract) -> None:
    rows.referred_to(Connection, [reservation.connection_id], lock=True)
    there = Contract.objects.filter(connection=reservation.connection_id)
    if any(each.overlaps(reservation) for each in there):
        raise NotYet(f"The occupant of {reservation.connection_id} has not moved out.")


def _readdress(leg: MoveLeg) -> None:
    """A postal address moves along, unless it was not the home that has been left."""
    customer = lock_customer(leg.move.customer_id)
    if customer.is_at(leg.contract.connection):
        rows.update(customer, {"address": Address.model_validate(leg.new_connection)})


def _legs_under_way(move_id: UUID) -> list[MoveLeg]:
    legs = locked_legs(move_id)
    if not all(leg.under_way for leg in legs):
        raise MoveIsOver("The move is over.")
    return legs
