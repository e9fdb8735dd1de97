from datetime import timedelta

from django.utils import timezone

from apps.contracts import operations
from kestrel.events.bus import periodic


@periodic(every=timedelta(hours=6))
def announce_rollovers() -> None:
    operations.roll_over_due(now=timezone.now(), months_ahead=1)


@periodic(every=timedelta(minutes=1))
def roll_over_fixed_terms() -> None:
    operations.roll_over_due(now=timezone.now())
