"""The demo's market: the practice market, with a head start for whoever signs up."""

from datetime import date

from django.utils import timezone

from apps.contracts.models import Contract
from apps.switching.gateways.practice import PracticeMarket
from apps.switching.models import MarketRequest
from kestrel.core.periods import DAY

HEAD_START = 32 * DAY


class DemoMarket(PracticeMarket):
    name = "demo"

    def day_for(self, request: MarketRequest) -> date:
        """So that a visitor has a month of readings and an invoice without waiting for them."""
        is_new = request.supply_id and not Contract.objects.filter(connection=request.ean).exists()
        if is_new and request.kind in MarketRequest.GAINS:
            return min(request.on, timezone.localdate(request.created_at) - HEAD_START)
        return request.on
