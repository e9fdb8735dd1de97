"""How far back readings go. Unless a retention is set, that is to the start of the calendar."""

from datetime import date

from apps.metering.models import Retention


def retention() -> Retention:
    return Retention.objects.first() or Retention()


def readings_kept_from() -> date:
    return retention().dropped_before
