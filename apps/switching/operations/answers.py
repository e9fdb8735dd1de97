"""The market's answers, which may come twice, late, or with another date."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from apps.contracts.models import Move
from apps.switching import queries
from apps.switching.models import MarketNotice, MarketRequest
from apps.switching.schemas import ConfirmationIn, MarketNoticeIn, MasterData, RejectionIn
from kestrel.core import notation
from kestrel.core.periods import DAY
from kestrel.core.refusals import Conflict, Refusal
from kestrel.events.sagas import operations as sagas

from . import connections, moving, notices, requests, signups
from .requests import Kind, Status

FURTHEST_SHIFT = 400 * DAY


class AlreadyAnswered(Conflict):
    pass


class InvalidAnswer(Refusal):
    pass


@transaction.atomic
def confirm(request_id: int | str, answer: ConfirmationIn, *, now: datetime) -> MarketRequest:
    """The same answer again changes nothing. One for a request that is off has it reversed."""
    ean = answer.ean or queries.market_request(request_id).ean
    notices.lock_connections([ean])
    request = requests.lock(request_id)
    _check_fits(request, answer)
    if not request.is_confirmed:
        request.ean, request.dossier, request.agreed_on = (
            ean,
            answer.dossier,
            answer.on or request.on,
        )
        request.reason, request.needs_attention = "", False
        requests.close(request, Status.CONFIRMED, now=now)
        if request.wanted:
            _go_on(request, now=now)
        else:
            requests.reverse(request, now=now)
    if request.wanted and (told := answer.told(MasterData)):
        on = min(request.day, timezone.localdate(request.answered_at))
        about = {"kind": MarketNotice.Kind.MASTER_DATA, "ean": ean, "dossier": request.dossier}
        notices.receive_notice(MarketNoticeIn.model_validate(told | about | {"on": on}), now=now)
    return queries.market_request(request.pk)


@transaction.atomic
def reject(request_id: int | str, answer: RejectionIn, *, now: datetime) -> MarketRequest:
    request = requests.lock(request_id)
    if request.is_confirmed:
        raise AlreadyAnswered(f"It was confirmed already, for {notation.day(request.day)}.")
    if request.status != Status.REJECTED:
        request.code, request.reason = answer.code, answer.reason or "The market gave no reason."
        _fail(request, Status.REJECTED, now=now)
    return queries.market_request(request.pk)


def expire_requests(*, now: datetime) -> None:
    overdue = MarketRequest.objects.filter(status__in=MarketRequest.AWAITED, due_at__lte=now)
    for request_id in overdue.values_list("pk", flat=True):
        with transaction.atomic():
            if (request := requests.lock(request_id)).is_awaited:
                request.reason = request.reason or "The market did not answer in time."
                _fail(request, Status.EXPIRED, now=now)


def _fail(request: MarketRequest, status: str, *, now: datetime) -> None:
    was_awaited = request.is_awaited
    request.needs_attention |= was_awaited
    requests.close(request, status, now=now)
    if was_awaited:
        _go_on(request, now=now)


def _go_on(request: MarketRequest, *, now: datetime) -> None:
    if request.saga_id is None:
        if request.day != request.on:
            requests.flag(request, "The market gave another date, and no contract has followed.")
    elif Move.objects.filter(pk=request.saga_id).exists():
        moving.hear(request, now=now)
    else:
        if request.kind == Kind.FIND_EAN and request.is_confirmed:
            signups.note_ean(request, now=now)
        sagas.wake(request.saga_id, now=now)


def _check_fits(request: MarketRequest, answer: ConfirmationIn) -> None:
    if request.status == Status.REJECTED:
        raise AlreadyAnswered(f"It was rejected already. {request.reason}")
    if not (request.ean or answer.ean):
        raise InvalidAnswer("The answer needs the EAN that was found.")
    if request.ean and answer.ean not in (None, request.ean):
        raise InvalidAnswer(f"This request is about {request.ean}, not {answer.ean}.")
    if answer.commodity not in (None, request.commodity):
        raise InvalidAnswer(f"This request is about {request.commodity}, not {answer.commodity}.")
    connections.check_capacity(answer.capacity, request.commodity)
    if answer.on and abs(answer.on - request.on) > FURTHEST_SHIFT:
        raise InvalidAnswer(f"{answer.on} is over a year from {request.on}, which was asked for.")
    if request.is_confirmed and answer.on not in (None, request.day):
        raise AlreadyAnswered(f"It was confirmed already, for {notation.day(request.day)}.")
