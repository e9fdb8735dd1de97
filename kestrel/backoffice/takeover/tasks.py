from datetime import timedelta

from django.utils import timezone

from kestrel.backoffice.takeover import operations
from kestrel.events.bus import periodic


@periodic(every=timedelta(days=1))
def forget_left_out() -> None:
    operations.forget_left_out(now=timezone.now())
