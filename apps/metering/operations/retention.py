"""Old months go in two steps: they are closed to change, and later dropped whole.

Metering does not know what billing needs, so `apps.billing.operations.retention` decides.
"""

from datetime import date

from django.db import transaction

from apps.metering.models import Channel, Retention, Revision
from apps.metering.store import grid, months
from kestrel.core.periods import midnight
from kestrel.core.sql import run


def close_readings(*, before: date) -> None:
    Retention.objects.update_or_create(pk=1, defaults={"closed_before": before})


def drop_readings(*, before: date) -> None:
    """Those days have been closed. After an interruption the next call does the rest."""
    if not (old := [month for month in months.stored_months() if month < before]):
        return
    Retention.objects.update(dropped_before=before)
    ended = Channel.objects.filter(end_slot__lte=grid.slot_of(midnight(before)))
    ended.exclude(tail=b"").update(tail=b"")
    Revision.objects.filter(day__lt=before).delete()
    for month in old:
        with transaction.atomic():
            # Everyone queues behind this, so it gives up rather than wait for a backup.
            run("SET LOCAL lock_timeout = '1s'")
            run(f"DROP TABLE {month:{months.NAME}}")
