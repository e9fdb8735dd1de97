from datetime import timedelta

from django.utils import timezone

from apps.billing.leaving import operations
from kestrel.events.bus import periodic


@periodic(every=timedelta(minutes=5))
def invoice_held_endings() -> None:
    operations.invoice_held_endings(now=timezone.now())
