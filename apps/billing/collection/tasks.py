from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from apps.billing.collection import operations
from apps.billing.collection.operations.debits import NothingToCollect
from apps.billing.collection.providers import chosen_provider
from apps.billing.collection.sepa.calendar import first_day_to_ask
from kestrel.core.periods import DAY
from kestrel.events.bus import periodic


@periodic(every=DAY)
def collect_what_is_due() -> None:
    with suppress(NothingToCollect):
        while settings.KESTREL_COLLECT_ON_SCHEDULE:
            day = first_day_to_ask(timezone.localdate())
            operations.collect(on=day, now=timezone.now(), leave_unusual=True)


@periodic(every=DAY)
def remind_who_is_late() -> None:
    if settings.KESTREL_REMIND_ON_SCHEDULE:
        operations.request_reminders(today=timezone.localdate())


@periodic(every=timedelta(minutes=5), outside=True)
def check_online_payments() -> None:
    operations.check_due_payments(now=timezone.now())


@periodic(every=timedelta(hours=6), outside=True)
def fetch_payouts() -> None:
    if provider := chosen_provider():
        operations.fetch_payouts(provider)
