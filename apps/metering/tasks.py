from datetime import timedelta
from time import monotonic

from django.utils import timezone

from apps.metering import operations
from kestrel.events.bus import periodic

# A long backlog is worked off over several runs, so that other tasks get their turn.
ESTIMATING_SECONDS = 30


@periodic(every=timedelta(seconds=30))
def estimate_gaps() -> None:
    deadline = monotonic() + ESTIMATING_SECONDS
    for _ in operations.estimate_due_gaps(now=timezone.now()):
        if monotonic() > deadline:
            return


@periodic(every=timedelta(seconds=5))
def take_up_registered_eans() -> None:
    operations.take_up_registered(now=timezone.now())


@periodic(every=timedelta(minutes=5))
def report_silent_meters() -> None:
    operations.report_silent_meters(now=timezone.now())
