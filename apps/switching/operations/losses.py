"""A loss ends a contract, and withdrawing it reopens that. Either may come first."""

from datetime import date, datetime

from django.db.models import Q, QuerySet

from apps.contracts import operations as contracts
from apps.contracts.models import Contract, Ending
from apps.contracts.queries import contracts_on
from apps.switching.models import MarketNotice, MarketRequest
from apps.switching.schemas import LossDetails
from kestrel.core import notation
from kestrel.core.periods import DAY
from kestrel.core.refusals import Conflict
from kestrel.events.sagas import operations as sagas

from . import moving, occupants, requests

Kind, Status = MarketNotice.Kind, MarketNotice.Status


class NothingToEnd(Conflict):
    pass


def apply_loss(loss: MarketNotice, now: datetime) -> None:
    if withdrawals := _same_case(loss, Kind.LOSS_WITHDRAWN):
        withdrawals.update(status=Status.APPLIED, outcome="It came before its loss.")
        loss.status, loss.outcome = Status.SET_ASIDE, "It has been withdrawn."
        return
    earlier = _same_case(loss, Kind.LOSS).filter(status=Status.APPLIED).last()
    instead_of = earlier.on if earlier else None
    if (own := _own_request(loss)) and _is_settled_by(own, loss, now=now):
        loss.status, loss.outcome = Status.APPLIED, "It follows from our own request."
        loss.contract = own.contract
        return
    if own:
        instead_of, own.agreed_on = own.day, loss.on
        own.save()
    contract = _contract_to_end(loss, instead_of)
    loss.outcome = f"{contract} ends on {notation.day(loss.on)}."
    if contract.ends_on != loss.on and _newcomer_is_awaited(loss):
        loss.outcome, loss.needs_attention = occupants.displace(contract, on=loss.on, now=now), True
    told = LossDetails.model_validate(loss.content)
    contracts.end_as_the_market_says(
        contract.pk,
        on=loss.on,
        instead_of=instead_of,
        reason=told.reason or "Lost in the market",
        waive_exit_fee=bool(told.waive_exit_fee),
        now=now,
    )
    _same_case(loss, Kind.LOSS).update(
        status=Status.SET_ASIDE, outcome="A later notice gave another date.", needs_attention=False
    )
    loss.status, loss.contract = Status.APPLIED, contract


def apply_withdrawal(withdrawal: MarketNotice, now: datetime) -> None:
    losses = _same_case(withdrawal, Kind.LOSS)
    loss = losses.filter(status=Status.APPLIED).last()
    if loss is None and losses:
        withdrawal.status, withdrawal.outcome = Status.APPLIED, "Its loss had ended no contract."
    elif loss is None:
        withdrawal.outcome = "Its loss has not come yet."
    elif ending := _standing(loss.ean).filter(ends_on=loss.on).first():
        if own := _own_request(loss):
            own.wanted = False  # The market has taken it back itself.
            own.save()
        contracts.reopen_contract(ending.contract_id, reason="The loss was withdrawn", now=now)
        withdrawal.status, withdrawal.contract = Status.APPLIED, ending.contract
        withdrawal.outcome = f"{ending.contract} goes on."
    else:
        withdrawal.status, withdrawal.needs_attention = Status.APPLIED, True
        withdrawal.outcome = f"No notice ends a contract on {notation.day(loss.on)} any more."
    losses.update(status=Status.SET_ASIDE, outcome="It has been withdrawn.", needs_attention=False)


def _same_case(notice: MarketNotice, kind: str) -> QuerySet[MarketNotice]:
    """By dossier, or by date where one of the two has none."""
    same = Q(on=notice.on)
    if notice.dossier:
        same = Q(dossier=notice.dossier) | Q(dossier="", on=notice.on)
    found = MarketNotice.objects.filter(same, ean=notice.ean, kind=kind)
    return found.exclude(pk=notice.pk).order_by("pk")


def _own_request(loss: MarketNotice) -> MarketRequest | None:
    """Our own move-out or end of supply comes back as a loss too."""
    same = Q(agreed_on=loss.on) | Q(on=loss.on, status=MarketRequest.Status.OPEN)
    same &= Q(wanted=True)
    if loss.dossier:
        same |= Q(dossier=loss.dossier)
    asked = MarketRequest.objects.filter(same, ean=loss.ean, kind__in=MarketRequest.LOSSES)
    own = asked.order_by("pk").last()
    return requests.lock(own.pk) if own else None


def _newcomer_is_awaited(loss: MarketNotice) -> bool:
    """A move-in that we ask for where we supply already comes back as the occupant's loss too."""
    asked = MarketRequest.objects.filter(
        Q(status=MarketRequest.Status.OPEN, on=loss.on) | Q(agreed_on=loss.on),
        kind=MarketRequest.Kind.MOVE_IN,
        ean=loss.ean,
        wanted=True,
        contract=None,
    )
    return asked.exists()


def _is_settled_by(own: MarketRequest, loss: MarketNotice, *, now: datetime) -> bool:
    """A loss that overtakes the answer stands for it, and the request's saga does the rest."""
    if own.is_open:
        own.agreed_on, own.dossier = loss.on, loss.dossier
        requests.close(own, MarketRequest.Status.CONFIRMED, now=now)
        if own.kind == MarketRequest.Kind.MOVE_OUT:
            moving.hear(own, now=now)
        elif own.saga_id:
            sagas.wake(own.saga_id, now=now)
    return own.day == loss.on or not own.wanted


def _contract_to_end(loss: MarketNotice, instead_of: date | None) -> Contract:
    """The one that supplies the day before, or would but for a date that this loss overrules."""
    if contract := contracts_on(loss.on - DAY).filter(connection=loss.ean).first():
        return contract
    if ending := _standing(loss.ean).filter(Q(provisional=True) | Q(ends_on=instead_of)).first():
        return ending.contract
    raise NothingToEnd(f"No contract supplies {loss.ean} up to {notation.day(loss.on)}.")


def _standing(ean: str) -> QuerySet[Ending]:
    return Ending.objects.filter(
        contract__connection=ean,
        revoked_at=None,
        cause__in=[Ending.Cause.NOTICE, Ending.Cause.DEBT],
    )
