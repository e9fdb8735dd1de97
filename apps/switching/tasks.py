from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from apps.switching import operations
from apps.switching.events import MarketPollDue
from apps.switching.gateways import gateway
from kestrel.events.bus import periodic, publish


@periodic(every=timedelta(minutes=1))
def poll_market() -> None:
    """By an event, so that a slow market holds up no other task."""
    if gateway().polls:
        with transaction.atomic():
            publish(MarketPollDue())


@periodic(every=timedelta(minutes=5))
def expire_market_requests() -> None:
    operations.expire_requests(now=timezone.now())


@periodic(every=timedelta(hours=1))
def erase_unfinished_signups() -> None:
    operations.erase_unfinished(now=timezone.now())
