from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from apps.portal import operations
from kestrel.events.bus import periodic


@periodic(every=timedelta(minutes=10))
def send_monthly_mail() -> None:
    if settings.KESTREL_MONTHLY_MAIL:
        operations.send_monthly_mail(now=timezone.now())


@periodic(every=timedelta(hours=1))
def ask_for_readings() -> None:
    if settings.KESTREL_ASK_FOR_READINGS:
        operations.ask_for_readings(now=timezone.now())


@periodic(every=timedelta(minutes=10))
def send_renewal_offers() -> None:
    operations.send_renewal_offers(now=timezone.now())


@periodic(every=timedelta(hours=1))
def erase_old_drafts() -> None:
    operations.erase_old_drafts(now=timezone.now())
