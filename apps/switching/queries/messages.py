from uuid import UUID

from django.db.models import QuerySet

from apps.switching.gateways import gateway
from apps.switching.models import MarketNotice, MarketRequest
from kestrel.core.refusals import NotFound


class NoSuchRequest(NotFound):
    pass


def is_practice() -> bool:
    """Whether the market's answers are made up, which every page about them has to say."""
    return gateway().is_practice


def market_requests() -> QuerySet[MarketRequest]:
    return MarketRequest.objects.select_related(
        "supply__signup", "contract__customer", "contract__connection"
    )


def market_request(request_id: int | str) -> MarketRequest:
    try:
        return market_requests().get(pk=int(request_id))
    except (ValueError, MarketRequest.DoesNotExist):
        raise NoSuchRequest(f"There is no market request {request_id}.") from None


def later_requests(request: MarketRequest) -> QuerySet[MarketRequest]:
    """Those for the same supply of a sign-up, which have taken its place."""
    return MarketRequest.objects.filter(supply=request.supply_id, pk__gt=request.pk, reverses=None)


def wanted_by(saga_id: UUID) -> QuerySet[MarketRequest]:
    """The requests that a saga goes by, oldest first."""
    return MarketRequest.objects.filter(saga=saga_id, wanted=True).order_by("pk")


def is_awaited(saga_id: UUID) -> bool:
    return wanted_by(saga_id).filter(status__in=MarketRequest.AWAITED).exists()


def requests_at_the_desk() -> QuerySet[MarketRequest]:
    """The open ones, where it is staff who take them to the market."""
    waiting = MarketRequest.objects.filter(status=MarketRequest.Status.OPEN)
    return waiting if gateway().by_hand else waiting.none()


def requests_needing_attention() -> QuerySet[MarketRequest]:
    return MarketRequest.objects.filter(needs_attention=True)


def notices_needing_attention() -> QuerySet[MarketNotice]:
    return MarketNotice.objects.filter(needs_attention=True)
