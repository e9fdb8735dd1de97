"""The saga of a notice: the contract ends provisionally, and goes on if the market says no.

A change of product or a waiver gives a notice a new ending, so it is known by its EAN and date.
An end for debt goes the same way, and the desk reviews it before each step.
"""

from datetime import date, datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.contracts import operations as contracts
from apps.contracts.models import Contract, Ending
from apps.desk import operations as desk
from apps.switching import events, mails
from apps.switching.models import MarketRequest, Supply
from apps.switching.queries.messages import is_awaited, wanted_by
from kestrel.core.periods import add_months
from kestrel.core.refusals import Conflict, Refusal
from kestrel.events.sagas import operations as sagas
from kestrel.events.sagas.definitions import Process, Step
from kestrel.events.sagas.models import Saga

from . import requests

Cause = Ending.Cause
ASKED_FOR = (Cause.NOTICE, Cause.DEBT)


class InvalidNotice(Refusal):
    field = "on"


class NotConfirmed(Conflict):
    pass


@transaction.atomic
def give_notice(contract_id: str, *, on: date, reason: str = "", now: datetime) -> Ending:
    """A customer's own notice. `on` is the first day without supply."""
    today = timezone.localdate(now)
    if not today < on <= add_months(today, 12):
        raise InvalidNotice(_("Choose a day from tomorrow up to a year ahead."))
    ending = contracts.end_contract(contract_id, on=on, reason=reason, now=now)
    mails.notice_received(ending)
    return ending


@transaction.atomic
def follow_endings(contract_id: str, *, now: datetime) -> None:
    """Has the market's requests match how the contract ends now."""
    contract = Contract.of_any_status.get(pk=contract_id)
    desk.review_decision(contract.customer_id, now=now)
    asked = MarketRequest.objects.filter(
        ean=contract.connection_id,
        contract__customer=contract.customer_id,
        kind=MarketRequest.Kind.END_OF_SUPPLY,
        wanted=True,
        reverses=None,
    )
    for request in (requests.lock(each.pk) for each in asked.all()):
        if _still_holds(request):
            continue
        if request.saga and request.saga.status == Saga.Status.RUNNING:
            sagas.abort(request.saga.pk, reason="The notice no longer stands.", now=now)
        requests.take_back([request], now=now)
    ending = contract.endings.filter(revoked_at=None).first()
    if ending and _concerns_the_market(ending):
        if asked.filter(agreed_on=ending.ends_on).exists():
            contracts.end_as_the_market_says(contract.pk, on=ending.ends_on, now=now)
        elif not asked.filter(on=ending.ends_on, saga__finished_at=None).exists():
            _ask(ending, now=now)


def may_go_out(request: MarketRequest, *, now: datetime) -> bool:
    """A debt can be paid, or a protection noted, while the request waits for the gateway."""
    if request.kind != MarketRequest.Kind.END_OF_SUPPLY or request.reverses or not request.contract:
        return True
    desk.review_decision(request.contract.customer_id, now=now)
    was_for_debt = request.contract.endings.filter(cause=Cause.DEBT, ends_on=request.on)
    return not was_for_debt.exists() or _still_holds(request)


def settle_ending(saga_id: UUID, *, now: datetime) -> None:
    request = wanted_by(saga_id).first()
    if request is None or not request.is_confirmed:
        raise NotConfirmed(request.reason if request else "The notice no longer stands.")
    assert request.contract
    desk.review_decision(request.contract.customer_id, now=now)
    if ending := _locked_notice(request):
        firm = contracts.end_as_the_market_says(
            ending.contract_id, on=request.day, instead_of=request.on, now=now
        )
        if request.day != request.on:
            mails.notice_moved(firm)


def _conclude(saga: Saga, now: datetime) -> None:
    """If it has failed, supply goes on. Where it cannot, staff have to ask the market again."""
    request = wanted_by(saga.id).first()
    if request is None or saga.status == Saga.Status.COMPLETED:
        return
    if ending := _locked_notice(request):
        try:
            contracts.reopen_contract(ending.contract_id, reason="The market said no", now=now)
            if ending.cause == Cause.NOTICE:
                mails.notice_refused(ending)
            requests.flag(request, saga.reason)
        except Refusal as refusal:
            contracts.end_as_the_market_says(ending.contract_id, on=ending.ends_on, now=now)
            requests.flag(request, f"{saga.reason} The contract ends all the same: {refusal}")
    requests.take_back([request], now=now)


def _ask(ending: Ending, *, now: datetime) -> None:
    """Cooling off is a right, so there the market is told and no saga waits for it."""
    contract = ending.contract
    request = MarketRequest(
        kind=MarketRequest.Kind.END_OF_SUPPLY,
        ean=contract.connection_id,
        commodity=contract.connection.commodity,
        on=ending.ends_on,
        contract=contract,
        saga=sagas.create(LEAVE, now=now) if ending.provisional else None,
    )
    requests.ask(request, now=now)
    if request.saga_id:
        sagas.wake(request.saga_id, now=now)


def _concerns_the_market(ending: Ending) -> bool:
    if ending.cause == Cause.COOLING_OFF:
        was_gained = Supply.objects.filter(contract=ending.contract_id).exists()
        return bool(settings.KESTREL_MARKET_GATEWAY) or was_gained
    return ending.cause in ASKED_FOR and ending.provisional


def _endings(request: MarketRequest) -> QuerySet[Ending]:
    """Those that stand for its customer at its connection, and after which supply stops."""
    assert request.contract
    return Ending.objects.filter(
        contract__connection=request.ean,
        contract__customer=request.contract.customer_id,
        ends_on__gt=request.contract.starts_on,
        revoked_at=None,
    ).exclude(cause__in=[Cause.PRODUCT_CHANGE, Cause.ROLLOVER])


def _still_holds(request: MarketRequest) -> bool:
    """A confirmed end stays while an earlier one is tried, which may yet be rejected."""
    if request.is_confirmed:
        return _endings(request).filter(ends_on__lte=max(request.on, request.day)).exists()
    return _endings(request).filter(ends_on=request.on).exists()


def _locked_notice(request: MarketRequest) -> Ending | None:
    waiting = _endings(request).filter(ends_on=request.on, cause__in=ASKED_FOR, provisional=True)
    contracts.lock_contracts(list(waiting.values_list("contract", flat=True)))
    return waiting.first()


LEAVE = Process(
    name="leave",
    steps=[Step(do=events.SettleEnding, waits_while=is_awaited, timeout=timedelta(days=7))],
    on_finish=_conclude,
)
