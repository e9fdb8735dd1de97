"""A meter is exchanged: the old one's last reading and the new one's first, as one change."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from django.db import transaction
from django.db.models import Q

from apps.metering.models import Meter, RegisterReading
from apps.metering.operations.hand_readings import readings_of, withdraw
from apps.metering.operations.readings import lock_eans
from apps.metering.operations.registers import store_register_readings
from apps.metering.queries.hand_readings import Assessment, assess_reading
from apps.metering.schemas import Registers, Source, UploadResult
from apps.metering.store.channels import channel_of, channels_of
from apps.metering.validation.screening import LONGEST_SERIAL, check_registers
from kestrel.access.auth import ForeignEan
from kestrel.core.refusals import Refusal

Status = RegisterReading.Status


class ExchangeRefused(Refusal):
    pass


@transaction.atomic
def exchange_meter(
    old: Registers,
    new: Registers,
    *,
    now: datetime,
    source: Source = Source.API,
    only_eans: Collection[str] | None = None,
) -> UploadResult:
    """Both are of one EAN and instant. One with the same instant or new meter is replaced."""
    ean, at = old.ean, old.read_at
    if only_eans is not None and ean not in only_eans:
        raise ForeignEan(f"This token may not upload for {ean}.")
    _check_pair(old, new, now)
    if _is_stored(old, new):
        return UploadResult(duplicates=2)
    old = prepare_exchange(old, new, now=now).reading
    # With no serial number, a file's reading of the new meter at this instant would correct it.
    old = replace(old, meter=old.meter or f"before {new.meter}"[:LONGEST_SERIAL])
    Meter.objects.update_or_create(
        point_id=ean,
        serial=new.meter,
        defaults={"installed_at": at, "multiplier": new.multiplier or 1, "digits": new.digits},
    )
    for channel in channels_of(ean):  # Staff may have settled the fall that the exchange explains.
        later = readings_of(ean).filter(channel=channel, read_at__gt=at).order_by("read_at")
        RegisterReading.objects.filter(pk__in=later[:1]).update(restarts=False)
    result = store_register_readings([old, new], source=source, now=now)
    if result.rejected:
        raise ExchangeRefused(result.rejected[0].detail)
    return result


@transaction.atomic
def prepare_exchange(old: Registers, new: Registers, *, now: datetime) -> Assessment:
    """Takes back the exchange that this one replaces, and judges the old meter's last reading."""
    ean, at = old.ean, old.read_at
    _check_pair(old, new, now)
    lock_eans({ean: old.commodity})
    earlier = Meter.objects.filter(Q(serial=new.meter) | Q(installed_at=at), point=ean)
    replaced = Q(read_at__in=[each.installed_at for each in earlier.exclude(installed_at=None)])
    replaced |= Q(read_at=at, channel__in=[channel_of(ean, each) for each in old.by_direction()])
    withdraw(readings_of(ean).filter(replaced), ean, now=now)
    earlier.update(installed_at=None)
    counted = readings_of(ean).filter(status=Status.COUNTED)
    if counted.filter(meter__serial=new.meter, read_at__lt=at).exists():
        raise ExchangeRefused(f"Meter {new.meter} has readings from before this exchange.")
    named = (
        counted.filter(read_at__lt=at).exclude(meter__serial="").order_by("read_at", "pk").last()
    )
    if named and old.meter not in ("", named.meter.serial):
        raise ExchangeRefused(f"The meter until then is {named.meter}, not {old.meter}.")
    return assess_reading(old, now=now, is_last=True)


def _check_pair(old: Registers, new: Registers, now: datetime) -> None:
    for reading in (old, new):
        check_registers(reading, now)
    if not new.meter or new.meter == old.meter:
        raise ExchangeRefused("The new meter needs a serial number of its own.")
    if new.commodity != old.commodity or old.by_direction().keys() - new.by_direction().keys():
        raise ExchangeRefused("The new meter's reading lacks registers that the old one has.")


def _is_stored(old: Registers, new: Registers) -> bool:
    meter = Meter.objects.filter(point=new.ean, serial=new.meter, installed_at=new.read_at).first()
    if not meter or (meter.multiplier, meter.digits) != (new.multiplier or 1, new.digits):
        return False
    stored = readings_of(new.ean).filter(read_at=new.read_at, status=Status.COUNTED)
    return all(
        stored.filter(of_it, channel=channel_of(new.ean, direction), **shown._asdict()).exists()
        for reading, of_it in [(old, ~Q(meter=meter)), (new, Q(meter=meter))]
        for direction, shown in reading.by_direction().items()
    )
