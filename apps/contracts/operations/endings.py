"""Ending a contract, and taking that back."""

from datetime import date, datetime

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.contracts import queries
from apps.contracts.events import ContractCanceled, ContractEnded, ContractReopened
from apps.contracts.models import Connection, Contract, Ending
from kestrel.core.periods import DAY
from kestrel.core.refusals import Conflict, Refusal
from kestrel.events.bus import publish

from . import rows
from .contracts import ConnectionTaken, lock_contract, lock_contract_to_change, lock_contracts
from .customers import check_not_anonymised

Cause = Ending.Cause


class EndsBeforeStart(Refusal):
    pass


class AlreadyEnded(Conflict):
    pass


class CannotReopen(Conflict):
    pass


class MoveUnderWay(Conflict):
    pass


class NotCoolingOff(Conflict):
    pass


@transaction.atomic
def end_contract(
    contract_id: str, *, on: date, reason: str = "", waive_exit_fee: bool = False, now: datetime
) -> Ending:
    """`on` is the first day without supply. The same notice again can only waive the fee.

    Where there is a gateway to the market, the ending is provisional until that has confirmed it.
    """
    contract = lock_contract_to_change(contract_id)
    check_not_moving(contract)
    standing = standing_ending(contract)
    if standing and standing.cause == Cause.NOTICE and standing.ends_on == on:
        if standing.exit_fee_waived or not waive_exit_fee:
            return standing
        # A new ending, since a final invoice with the fee may have gone out for this one.
        waived = repeat(standing)
        waived.exit_fee_waived, waived.reason = True, reason or standing.reason
        _mark_revoked(standing, reason="The exit fee was waived", now=now)
        return place(contract, waived, now=now)
    ending = Ending(ends_on=on, cause=Cause.NOTICE, reason=reason, exit_fee_waived=waive_exit_fee)
    ending.provisional = bool(settings.KESTREL_MARKET_GATEWAY)
    check_can_end(contract, on)
    return place(contract, ending, now=now)


@transaction.atomic
def end_for_debt(contract_id: str, *, on: date, now: datetime) -> Ending:
    """For the desk's `end_supply` alone, which holds it to the law. There is no exit fee."""
    contract = lock_contract_to_change(contract_id)
    check_not_moving(contract)
    check_can_end(contract, on)
    provisional = bool(settings.KESTREL_MARKET_GATEWAY)
    return place(contract, Ending(ends_on=on, cause=Cause.DEBT, provisional=provisional), now=now)


@transaction.atomic
def end_as_the_market_says(
    contract_id: str,
    *,
    on: date,
    instead_of: date | None = None,
    reason: str = "",
    waive_exit_fee: bool = False,
    now: datetime,
) -> Ending:
    """A loss, or the answer to a notice. Nothing is left to ask, so the ending is firm.

    It takes the place of an ending on `instead_of`, of a provisional one, and of a change
    of product or a rollover that would follow. A later notice is remembered.
    """
    contract = lock_contract_to_change(contract_id)
    check_not_moving(contract)
    standing = standing_ending(contract)
    if standing and not standing.is_final and on <= standing.ends_on:
        _withdraw_successor(contract, standing, now=now)
        standing = revoke(contract, standing, reason="Supply ends before it", now=now)
    if standing and standing.is_final and standing.ends_on == on:
        rows.update(standing, {"provisional": False})
        return standing
    ending = Ending(ends_on=on, cause=Cause.NOTICE, reason=reason, exit_fee_waived=waive_exit_fee)
    if standing and (standing.provisional or standing.ends_on == instead_of):
        if standing.cause == Cause.DEBT and standing.ends_on == instead_of:
            ending.cause = Cause.DEBT
        ending.reason = standing.reason
        ending.exit_fee_waived |= standing.exit_fee_waived
        is_later_notice = standing.cause == Cause.NOTICE and standing.ends_on > on
        if standing.ends_on == instead_of or not is_later_notice:
            revoke(contract, standing, reason="The market gave another date", now=now)
    check_can_end(contract, on)
    return place(contract, ending, now=now)


@transaction.atomic
def reopen_contract(contract_id: str, *, reason: str = "", now: datetime) -> Contract:
    """Reverses a switch, or withdraws a change of product. A final invoice is credited."""
    contract = lock_contract_to_change(contract_id)
    check_not_moving(contract)
    ending = standing_ending(contract)
    if ending is None:
        raise CannotReopen(f"{contract} has not been ended.")
    if ending.cause == Cause.ROLLOVER and (successor := contract.successors.first()):
        raise CannotReopen(f"{contract} has rolled over to {successor}.")
    if ending.cause == Cause.PRODUCT_CHANGE:
        _withdraw_successor(contract, ending, now=now)
    if (occupant := next_occupant(contract)) and occupant.starts_on == ending.ends_on:
        raise ConnectionTaken(f"{contract.connection} is taken from {occupant.starts_on}.")
    revoke(contract, ending, reason=reason, now=now)
    return contract


@transaction.atomic
def cancel_in_cooling_off(contract_id: str, *, now: datetime) -> Contract:
    """Free of charge. Days that have been supplied already are billed as usual."""
    today = timezone.localdate(now)
    contract = queries.contract(contract_id)
    if not queries.is_cooling_off(contract, today):
        raise NotCoolingOff(
            f"Only a household can cancel, within {settings.KESTREL_COOLING_OFF_DAYS} days of "
            f"signing. {contract} was signed by a {contract.customer.kind} on {contract.signed_on}."
        )
    before = contract.follows and standing_ending(contract.follows)
    if before and before.cause == Cause.PRODUCT_CHANGE:
        reopen_contract(before.contract_id, reason=Cause.COOLING_OFF.label, now=now)
        return Contract.of_any_status.get(pk=contract_id)
    contract = lock_contract_to_change(contract_id)
    check_not_moving(contract)
    ends_on = max(today, contract.starts_on + DAY)
    if today < contract.starts_on:
        _check_no_successor(contract)
        call_off(contract, now=now)
    else:
        check_can_end(contract, ends_on)
        place(contract, Ending(ends_on=ends_on, cause=Cause.COOLING_OFF), now=now)
    return contract


@transaction.atomic
def void_contract(contract_id: str, *, reason: str, now: datetime) -> Contract:
    """For one that was entered by mistake. Its invoices are credited, and its connection is free.

    What follows it on that connection goes with it. Where it came from a change of product, the
    contract before it goes on.
    """
    contract = queries.contract(contract_id)
    chain = [contract]
    while successor := chain[-1].successors.filter(connection=contract.connection_id).first():
        chain.append(successor)
    locked = lock_contracts([each.pk for each in (*chain, contract.follows) if each])
    check_not_anonymised(contract.customer_id)
    for voided in (lock_contract(each.pk) for each in reversed(chain)):
        check_not_moving(voided)
        _check_no_successor(voided)
        rows.update(voided, {"void_reason": reason})
        call_off(voided, now=now)
    for before in (each for each in locked if each.pk == contract.follows_id):
        if (ending := standing_ending(before)) and ending.cause == Cause.PRODUCT_CHANGE:
            revoke(before, ending, reason="The change of product was voided", now=now)
    return Contract.of_any_status.get(pk=contract_id)


# What follows is for this app's operations, which hold the contract's lock.


def standing_ending(contract: Contract) -> Ending | None:
    return queries.standing_endings([contract.id]).get(contract.id)


def check_not_moving(contract: Contract) -> None:
    if leg := contract.move_legs.filter(under_way=True).first():
        raise MoveUnderWay(f"{contract} is part of move {leg.move_id}, which has not finished.")


def check_can_end(contract: Contract, on: date) -> None:
    if on <= contract.starts_on:
        raise EndsBeforeStart(f"{contract} starts on {contract.starts_on}, so must end after that.")
    _check_no_successor(contract)
    if contract.ends_on and contract.ends_on <= on:
        raise AlreadyEnded(f"{contract} already ends on {contract.ends_on}.")


def place(contract: Contract, ending: Ending, *, now: datetime) -> Ending:
    """Makes this the standing ending. One that stood is revoked, and remembered."""
    if standing := standing_ending(contract):
        _mark_revoked(standing, reason="Brought forward", now=now)
        ending.replaces = standing
    ending.contract, ending.created_at = contract, now
    ending.save()
    rows.update(contract, {"ends_on": ending.ends_on})
    publish(
        ContractEnded(
            contract_id=contract.id,
            ean=contract.connection_id,
            ending_id=ending.id,
            ends_on=ending.ends_on,
            cause=ending.cause,
        )
    )
    return ending


def revoke(contract: Contract, ending: Ending, *, reason: str, now: datetime) -> Ending | None:
    """Returns what ends the contract instead: its earlier ending, or a next occupant."""
    occupant = next_occupant(contract)
    _mark_revoked(ending, reason=reason, now=now)
    earlier = ending.replaces
    if earlier and earlier.cause == Cause.DEBT and ending.is_final:
        earlier = earlier.replaces  # Its decision lapsed, and only a person makes another.
    if occupant and (earlier is None or occupant.starts_on < earlier.ends_on):
        instead = Ending(ends_on=occupant.starts_on, cause=Cause.LET_AGAIN, replaces=earlier)
        return place(contract, instead, now=now)
    if earlier:
        return place(contract, repeat(earlier), now=now)
    rows.update(contract, {"ends_on": None})
    return None


def repeat(ending: Ending) -> Ending:
    return Ending(
        ends_on=ending.ends_on,
        cause=ending.cause,
        reason=ending.reason,
        exit_fee_waived=ending.exit_fee_waived,
        provisional=ending.provisional,
        replaces=ending.replaces,
    )


def call_off(contract: Contract, *, now: datetime) -> None:
    """As if it had never been signed: whatever it has been invoiced is credited."""
    if ending := standing_ending(contract):
        _mark_revoked(ending, reason="The contract was canceled", now=now)
    rows.update(contract, {"status": Contract.Status.CANCELED})
    publish(ContractCanceled(contract_id=contract.id, ean=contract.connection_id))


def next_occupant(contract: Contract) -> Contract | None:
    """Signed or reserved. This takes the connection's lock, so that the answer holds."""
    rows.referred_to(Connection, [contract.connection_id], lock=True)
    later = Contract.of_any_status.filter(
        connection=contract.connection_id, starts_on__gt=contract.starts_on
    )
    return later.exclude(status=Contract.Status.CANCELED).order_by("starts_on").first()


def _mark_revoked(ending: Ending, *, reason: str, now: datetime) -> None:
    rows.update(ending, {"revoked_at": now, "revoked_reason": reason})
    publish(
        ContractReopened(
            contract_id=ending.contract_id, ean=ending.contract.connection_id, ending_id=ending.id
        )
    )


def _check_no_successor(contract: Contract) -> None:
    if successor := contract.successors.filter(connection=contract.connection_id).first():
        raise AlreadyEnded(
            f"{contract} goes on as {successor} from {successor.starts_on}. Use that contract, "
            f"or reopen {contract} to withdraw a change of product."
        )


def _withdraw_successor(contract: Contract, ending: Ending, *, now: datetime) -> None:
    """That of a rollover may have been voided."""
    following = contract.successors.filter(connection=contract.connection_id)
    for successor in lock_contracts(list(following.values_list("pk", flat=True))):
        check_not_moving(successor)
        if successor.ends_on != (ending.replaces and ending.replaces.ends_on):
            raise CannotReopen(
                f"{successor}, which follows {contract}, has been ended or reopened."
            )
        call_off(successor, now=now)
