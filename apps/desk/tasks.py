from datetime import timedelta

from django.utils import timezone

from apps.desk import operations
from kestrel.events.bus import periodic


@periodic(every=timedelta(minutes=5))
def review_decisions() -> None:
    operations.review_decisions(now=timezone.now())
