from datetime import timedelta

from django.utils import timezone

from apps.metering.p4 import operations, queries
from kestrel.events.bus import periodic

EVERY = timedelta(minutes=5)


@periodic(every=timedelta(hours=1))
def plan_questions() -> None:
    operations.tidy(now=timezone.now())
    if queries.is_set_up():
        operations.plan_questions(now=timezone.now())


@periodic(every=EVERY, outside=True)
def fetch() -> None:
    """A round that uses all its time is due again as it ends."""
    if queries.is_set_up():
        operations.fetch(clock=timezone.now, within=EVERY)
