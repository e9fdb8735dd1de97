"""Opening, closing and taking back a request. The caller holds the lock of its saga."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.conf import settings

from apps.contracts.queries import contracts_on
from apps.switching import queries
from apps.switching.events import MarketRequestClosed, MarketRequestOpened
from apps.switching.models import MarketRequest
from kestrel.core.periods import DAY, midnight
from kestrel.events.bus import publish
from kestrel.events.sagas import operations as sagas

Kind, Status = MarketRequest.Kind, MarketRequest.Status

OPPOSITES: dict[str, str] = {
    Kind.SWITCH: Kind.END_OF_SUPPLY,
    Kind.MOVE_IN: Kind.END_OF_SUPPLY,
    Kind.MOVE_OUT: Kind.MOVE_IN,
    Kind.END_OF_SUPPLY: Kind.SWITCH,
}


def ask(request: MarketRequest, *, now: datetime) -> None:
    _set_deadline(request, now=now)
    request.save()
    publish(MarketRequestOpened(**_about(request), reverses=request.reverses_id))


def hold(request: MarketRequest, *, reason: str, now: datetime) -> None:
    """It does not go out, but waits for staff as it would have for the market."""
    _set_deadline(request, now=now)
    request.status = Status.HELD
    flag(request, f"Not sent. {reason}")


def turn_down(request: MarketRequest, *, reason: str, now: datetime) -> None:
    """It does not go out. Staff see it among the rejections."""
    request.created_at = request.due_at = request.answered_at = now
    request.status = Status.REJECTED
    flag(request, f"Not sent. {reason}")


def lock(request_id: int | str) -> MarketRequest:
    request = queries.market_request(request_id)
    if request.saga_id:
        sagas.lock(request.saga_id)
    return MarketRequest.objects.select_for_update(no_key=True).get(pk=request.pk)


def close(request: MarketRequest, status: str, *, now: datetime) -> None:
    request.status, request.answered_at = status, now
    request.save()
    publish(MarketRequestClosed(**_about(request), status=status))


def flag(request: MarketRequest, remark: str) -> None:
    request.reason, request.needs_attention = remark, True
    request.save()


def mark_request_seen(request_id: int) -> None:
    MarketRequest.objects.filter(pk=request_id).update(needs_attention=False)


def take_back(requests: Iterable[MarketRequest], *, now: datetime) -> None:
    """The compensation for having asked."""
    for request in (lock(each.pk) for each in requests):
        if request.wanted:
            request.wanted = False
            request.needs_attention &= request.status != Status.HELD
            request.save()
            if request.is_awaited:
                close(request, Status.WITHDRAWN, now=now)
            elif request.is_confirmed:
                reverse(request, now=now)


def reverse(request: MarketRequest, *, now: datetime) -> None:
    """Asks for the opposite on the same day, unless the contracts need things as they now are."""
    is_supplied = contracts_on(request.day).filter(connection=request.ean).exists()
    if request.kind not in OPPOSITES or is_supplied == (request.kind in MarketRequest.GAINS):
        return
    opposite = MarketRequest(
        kind=OPPOSITES[request.kind],
        ean=request.ean,
        commodity=request.commodity,
        on=request.day,
        supply_id=request.supply_id,
        contract_id=request.contract_id,
        reverses=request,
    )
    ask(opposite, now=now)


def _set_deadline(request: MarketRequest, *, now: datetime) -> None:
    """A provider's portal may not take a date that is far off, so the answer can wait for it."""
    request.created_at = now
    request.due_at = now + DAY * settings.KESTREL_MARKET_ANSWER_DAYS
    if request.kind != Kind.FIND_EAN:
        request.due_at = max(request.due_at, midnight(request.on))


def _about(request: MarketRequest) -> dict[str, Any]:
    return {
        "request_id": request.pk,
        "kind": request.kind,
        "ean": request.ean or None,
        "on": request.day,
    }
