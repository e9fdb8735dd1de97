from datetime import timedelta

from django.utils import timezone

from apps.billing import operations
from apps.billing.documents import mailing, store
from apps.billing.leaving import tasks  # noqa: F401 (a task's stored name has its module in it)
from kestrel.events.bus import periodic


@periodic(every=timedelta(minutes=1))
def start_scheduled_bill_run() -> None:
    operations.start_scheduled_run(now=timezone.now())


@periodic(every=timedelta(minutes=1))
def store_earlier_pdfs() -> None:
    store.store_earlier_pdfs(most=200)


@periodic(every=timedelta(minutes=1))
def mail_bundles() -> None:
    while mailing.mail_bundles(now=timezone.now()):
        pass


@periodic(every=timedelta(days=1))
def apply_retention() -> None:
    operations.apply_retention(today=timezone.localdate())
