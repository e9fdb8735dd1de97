"""Whether contracts and sagas agree with what the market has said."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from apps.contracts.models import Ending
from apps.switching.models import MarketRequest, SignUp
from kestrel.events.sagas.models import Saga

# A notice's request is opened by a subscriber, which may be this far behind.
LAG = timedelta(hours=1)


def audit() -> Iterator[str]:
    running = Saga.Status.RUNNING
    gained = MarketRequest.objects.filter(
        kind__in=MarketRequest.GAINS,
        status=MarketRequest.Status.CONFIRMED,
        wanted=True,
        supply__isnull=False,
        supply__contract=None,
        reverses=None,
    )
    for request in gained.exclude(saga__status=running):
        yield f"The market has confirmed '{request}', which has no contract and is not reversed."

    for signup in SignUp.objects.filter(status="requested").exclude(saga__status=running):
        yield f"{signup} is requested, but its saga is over."

    asked = MarketRequest.objects.filter(
        ean=OuterRef("contract__connection"), on=OuterRef("ends_on"), saga__status=running
    )
    provisional = Ending.objects.filter(
        cause=Ending.Cause.NOTICE,
        provisional=True,
        revoked_at=None,
        created_at__lt=timezone.now() - LAG,
    )
    for ending in provisional.exclude(Exists(asked)):
        yield f"{ending}, provisionally, but the market is not being asked."
