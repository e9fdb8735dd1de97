from datetime import timedelta

from django.utils import timezone

from apps.billing.reports.calculations import calculate_a_batch
from kestrel.events.bus import periodic


# It can take minutes, so it gets a thread of its own.
@periodic(every=timedelta(seconds=10), outside=True)
def calculate_reports() -> None:
    while calculate_a_batch(now=timezone.now()):
        pass
