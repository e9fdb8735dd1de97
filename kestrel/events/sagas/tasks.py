from datetime import timedelta

from django.utils import timezone

from kestrel.events.bus import periodic
from kestrel.events.sagas import operations


@periodic(every=timedelta(seconds=5))
def wake_sagas() -> None:
    operations.wake_all_due(now=timezone.now())
