from datetime import datetime

from django.db import transaction
from django.utils import timezone

from apps.desk.models import Protection
from apps.desk.schemas import ProtectionIn
from kestrel.core.refusals import Refusal

from .decisions import lock, review_decision


class ProtectionOver(Refusal):
    pass


@transaction.atomic
def protect(customer_id: str, form: ProtectionIn, *, now: datetime) -> Protection:
    """An end of supply for debt that lies ahead is taken back."""
    if form.last_day and form.last_day < timezone.localdate(now):
        raise ProtectionOver(f"Its last day, {form.last_day}, has passed.")
    protection = Protection.objects.create(
        customer=lock(customer_id),
        **form.model_dump(exclude={"by"}),
        recorded_by=form.by,
        recorded_at=now,
    )
    review_decision(customer_id, now=now)
    return protection


@transaction.atomic
def lift_protection(protection: Protection, *, reason: str, now: datetime) -> Protection:
    lock(protection.customer_id)
    standing = Protection.objects.filter(pk=protection.pk, lifted_at=None)
    standing.update(lifted_at=now, lifted_because=reason)
    protection.refresh_from_db()
    return protection
