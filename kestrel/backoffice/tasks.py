from datetime import timedelta

from django.utils import timezone

from kestrel.backoffice.readiness.operations import check_if_due
from kestrel.events.bus import periodic


@periodic(every=timedelta(minutes=1))
def check_readiness() -> None:
    check_if_due(clock=timezone.now)
