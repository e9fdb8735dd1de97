"""Readings that come one by one: a customer's own, those of staff, and agreed ones."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from apps.contracts.models import Contract
from apps.contracts.operations import lock_contracts
from apps.metering.models import CustomerReading, RegisterReading
from apps.metering.operations.editing import buffer_for
from apps.metering.operations.readings import lock_eans
from apps.metering.operations.registers import store_register_readings
from apps.metering.queries.hand_readings import (
    Assessment,
    Occupancy,
    ReadingRefused,
    assess_customer_reading,
    assess_reading,
    assess_waiting_reading,
)
from apps.metering.queries.sites import sites_of
from apps.metering.registers.deriving import derive
from apps.metering.schemas import Registers, Source, UploadResult
from apps.metering.store import grid
from apps.metering.store.channels import channel_of, channels_of
from apps.metering.validation.plausibility import Verdict
from kestrel.core.refusals import Conflict
from kestrel.mail.operations import send_template

Status = CustomerReading.Status


class ReadingNotWaiting(Conflict):
    pass


@transaction.atomic
def enter_register_reading(
    reading: Registers, *, source: Source = Source.STAFF, now: datetime
) -> None:
    """All that is possible counts at once. One at the same instant as another corrects it."""
    lock_eans({reading.ean: reading.commodity})
    _count(assess_reading(reading, now=now).reading, source, now)


@transaction.atomic
def enter_agreed_reading(reading: Registers, *, now: datetime) -> UploadResult:
    """It replaces what its meter has for that instant, and only staff or another such do so again.

    Without a serial number it is of the meter that was read then: at an exchange, the new one.
    """
    ean = reading.ean
    lock_eans({ean: reading.commodity})
    channels = [channel_of(ean, each) for each in reading.by_direction()]
    there = readings_of(ean).filter(channel__in=channels, read_at=reading.read_at)
    named = there.exclude(meter__serial="").order_by(F("meter__installed_at").asc(nulls_first=True))
    serial = reading.meter or named.values_list("meter__serial", flat=True).last() or ""
    withdraw(there.filter(meter__serial__in=["", serial]), ean, now=now)
    return _count(replace(reading, meter=serial), Source.MARKET, now)


@transaction.atomic
def submit_reading(
    contract: Contract,
    registers: Mapping[str, Decimal],
    *,
    read_on: date,
    replaces_last: bool = False,
    now: datetime,
) -> Assessment:
    """A customer's reading. A doubtful one is kept apart, and counts only when staff accept it."""
    ean = contract.connection_id
    _lock(contract)
    assessment = assess_customer_reading(
        contract, registers, read_on=read_on, replaces_last=replaces_last, now=now
    )
    counted = [each.read_at for each in assessment.replaces if not each.is_waiting]
    withdraw(readings_of(ean).filter(source=Source.CUSTOMER, read_at__in=counted), ean, now=now)
    CustomerReading.objects.filter(pk__in=[each.pk for each in assessment.replaces]).update(
        status=Status.REPLACED
    )
    if not assessment.is_known:
        waits = assessment.verdict == Verdict.DOUBTFUL
        if not waits:
            _count(assessment.reading, Source.CUSTOMER, now)
        CustomerReading.objects.create(
            contract=contract,
            read_at=assessment.reading.read_at,
            registers={name: str(value) for name, value in registers.items()},
            status=Status.WAITING if waits else Status.COUNTED,
            sent_at=now,
        )
    return assessment


@transaction.atomic
def accept_reading(sent: CustomerReading, *, now: datetime) -> None:
    _lock(sent.contract)
    _check_waiting(sent)
    _count(assess_waiting_reading(sent, now=now).reading, Source.CUSTOMER, now)
    CustomerReading.objects.filter(pk=sent.pk).update(status=Status.COUNTED)


@transaction.atomic
def reject_reading(sent: CustomerReading) -> None:
    """The customer is asked to look again, unless they have sent another since."""
    _lock(sent.contract)
    _check_waiting(sent)
    CustomerReading.objects.filter(pk=sent.pk).update(status=Status.REJECTED)
    if not Occupancy.of(sent.contract).readings().filter(pk__gt=sent.pk).exists():
        send_template(
            "reading_rejected",
            key=f"reading_rejected:{sent.pk}",
            personal=True,
            customer=sent.contract.customer,
            context={
                "connection": sent.contract.connection,
                "day": sent.day,
            },
        )


def readings_of(ean: str) -> QuerySet[RegisterReading]:
    current = RegisterReading.objects.exclude(status=RegisterReading.Status.REPLACED)
    return current.filter(channel__in=channels_of(ean))


def withdraw(readings: QuerySet[RegisterReading], ean: str, *, now: datetime) -> None:
    """They stay visible as replaced, and the use that came from them is gone."""
    buffer = buffer_for([ean])
    spans = [(each.channel_id, at := grid.nearest_boundary(each.read_at), at) for each in readings]
    readings.update(status=RegisterReading.Status.REPLACED, is_anchor=False)
    derive(buffer, spans, sites_of([ean]), now=now)
    buffer.save(now=now)


def _count(reading: Registers, source: Source, now: datetime) -> UploadResult:
    result = store_register_readings([reading], source=source, now=now)
    if result.rejected:
        raise ReadingRefused(result.rejected[0].detail)
    if result.ignored and source == Source.CUSTOMER:
        raise ReadingRefused(_("That day has an agreed reading. Contact us if it is wrong."))
    if result.corrected or source == Source.MARKET:
        CustomerReading.objects.filter(
            contract__connection=reading.ean, read_at=reading.read_at, status=Status.COUNTED
        ).update(status=Status.REPLACED)
    return result


def _lock(contract: Contract) -> None:
    lock_contracts([contract.pk])
    lock_eans({contract.connection_id: contract.connection.commodity})


def _check_waiting(sent: CustomerReading) -> None:
    sent.refresh_from_db()
    if not sent.is_waiting:
        raise ReadingNotWaiting(f"It no longer waits: it is {sent.get_status_display().lower()}.")
