import logging
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from apps.billing.market import operations
from kestrel.core.refusals import Refusal
from kestrel.events.bus import periodic

logger = logging.getLogger(__name__)


@periodic(every=timedelta(hours=1), outside=True)
def fetch_missing_prices() -> None:
    if not settings.KESTREL_ENTSOE_TOKEN:
        return
    try:
        warnings = operations.fetch_missing_prices(now=timezone.now()).warnings
    except Refusal as refusal:
        warnings = [str(refusal)]
    for warning in warnings:
        logger.warning("Fetching market prices: %s", warning)
