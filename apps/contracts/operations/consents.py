"""The record of consent to quarter-hour data. Signing for prices by time implies it."""

from collections.abc import Iterable
from datetime import datetime

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from apps.contracts import queries
from apps.contracts.models import Consent, pricings_that_need_intervals
from kestrel.core.refusals import Conflict

from .customers import check_not_anonymised, lock_customer

# Sent with the `running` contracts of whoever withdraws, and `today`. A higher app may refuse.
consent_ending = Signal()


class ConsentNeeded(Conflict):
    pass


def give_consent(customer_ids: Iterable[str], *, source: Consent.Source, now: datetime) -> None:
    """Consent that holds already keeps its date."""
    ids = sorted(customer_ids)
    check_not_anonymised(*ids)
    Consent.objects.bulk_create(
        [Consent(customer_id=each, source=source, given_at=now) for each in ids],
        ignore_conflicts=True,
    )


@transaction.atomic
def withdraw_consent(customer_id: str, *, now: datetime) -> None:
    customer = lock_customer(customer_id)
    today = timezone.localdate(now)
    running = customer.contracts.filter(queries.running_after(today))
    if by_time := running.filter(product__pricing__in=pricings_that_need_intervals()).first():
        raise ConsentNeeded(
            f"{by_time} has {by_time.product.pricing} prices, which need quarter-hour data. "
            "Change its product first."
        )
    consent_ending.send(Consent, running=running, today=today)
    customer.consents.filter(withdrawn_at=None).update(withdrawn_at=now)
