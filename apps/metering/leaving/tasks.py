from datetime import timedelta

from django.utils import timezone

from apps.metering.leaving import operations
from kestrel.events.bus import periodic


@periodic(every=timedelta(seconds=10))
def record_due_final_readings() -> None:
    operations.record_due_final_readings(now=timezone.now())
