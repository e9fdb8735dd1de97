from contextlib import suppress

from django.conf import settings
from django.utils import timezone

from apps.billing.collection import operations
from apps.billing.collection.operations.debits import NothingToCollect
from kestrel.core.periods import DAY
from kestrel.events.bus import periodic

# Leaves staff a day to take the file to the bank.
AHEAD = 2 * DAY


@periodic(every=DAY)
def collect_what_is_due() -> None:
    with suppress(NothingToCollect):
        while settings.KESTREL_COLLECT_ON_SCHEDULE:
            operations.collect(on=timezone.localdate() + AHEAD, now=timezone.now())


@periodic(every=DAY)
def remind_who_is_late() -> None:
    if settings.KESTREL_REMIND_ON_SCHEDULE:
        operations.request_reminders(today=timezone.localdate())
