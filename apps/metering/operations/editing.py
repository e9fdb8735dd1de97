"""What staff change by hand. Each change leaves an `Edit`, with its reason."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

import numpy as np
from django.db import transaction
from django.db.models import Max, Min

from apps.metering.amounts import in_thousandths
from apps.metering.models import Edit, Meter, Point, RegisterReading
from apps.metering.operations.screening import screen
from apps.metering.queries.sites import sites_of
from apps.metering.registers.deriving import derive, follow_changes
from apps.metering.schemas import Run, Source
from apps.metering.store import codes, grid
from apps.metering.store.buffer import DayBuffer, Span
from apps.metering.store.channels import Direction, channel_of, ean_of
from apps.metering.validation.screening import check_run
from kestrel.core.refusals import Conflict, Refusal

Status = RegisterReading.Status


class EditRefused(Refusal):
    pass


class ReadingReplaced(Conflict):
    pass


@dataclass(frozen=True, kw_only=True)
class Decision:
    by: str
    reason: str
    at: datetime

    def note(self, span: Span, change: str) -> None:
        Edit.objects.create(
            channel_id=span[0],
            starts_at=grid.start_of(span[1]),
            ends_at=grid.start_of(span[2]),
            change=change,
            reason=self.reason,
            made_by=self.by,
            made_at=self.at,
        )


@transaction.atomic
def edit_readings(
    point: Point,
    *,
    direction: Direction,
    starts_at: datetime,
    amounts: Sequence[Decimal],
    decision: Decision,
) -> None:
    """Sets consecutive quarter-hours, in kWh or m³. No upload replaces them; a later edit does."""
    if not all(0 <= amount < 10**9 for amount in amounts):
        raise EditRefused("An amount is negative, or far too large.")
    values = np.array([in_thousandths(amount) for amount in amounts], np.int64)
    site = sites_of([point.ean]).get(point.ean) or point
    run = Run(
        ean=point.ean,
        starts_at=starts_at,
        values=values,
        direction=direction,
        commodity=site.commodity,
    )
    screened = screen([run], check_run, only_eans=None, now=decision.at)
    if screened.result.rejected:
        raise EditRefused(screened.result.rejected[0].detail)
    buffer, start = screened.buffer, grid.slot_of(starts_at)
    span = channel_of(point.ean, direction), start, start + len(values)
    places = buffer.span(*span)
    buffer.data.set(places, values, codes.EDITED, codes.stamp_for(decision.at, Source.STAFF))
    follow_changes(buffer, screened.sites, now=decision.at)
    buffer.save(now=decision.at)
    decision.note(span, f"Set to {', '.join(map(str, amounts))}")


def discard_register_reading(reading: RegisterReading, *, decision: Decision) -> None:
    _change_reading(reading, "Discarded", decision, status=Status.DISCARDED, is_anchor=False)


def restore_register_reading(reading: RegisterReading, *, decision: Decision) -> None:
    """Undoes discarding it, or counting anew from it."""
    _change_reading(reading, "Restored", decision, status=Status.COUNTED, restarts=False)


def count_anew_from(reading: RegisterReading, *, decision: Decision) -> None:
    """The advance up to this reading is unknown, so it becomes a gap."""
    _change_reading(reading, "Counting anew from", decision, status=Status.COUNTED, restarts=True)


@transaction.atomic
def change_meter(
    meter: Meter, *, multiplier: Decimal, digits: int | None, decision: Decision
) -> None:
    """Works out all the meter's advances again."""
    buffer = buffer_for([meter.point_id])
    Meter.objects.filter(pk=meter.pk).update(multiplier=multiplier, digits=digits)
    readings = RegisterReading.objects.filter(channel__point=meter.point_id, meter=meter)
    spans = [
        (channel, grid.slot_of(first), grid.slot_of(last) + 1)
        for channel, first, last in readings.values_list("channel").annotate(
            Min("read_at"), Max("read_at")
        )
    ]
    _derive_and_save(
        buffer,
        spans,
        decision,
        f"Meter {meter}: multiplier {multiplier}, digits {digits or 'unknown'}",
    )


def buffer_for(eans: Collection[str]) -> DayBuffer:
    """For EANs that have readings."""
    return DayBuffer(dict(Point.objects.filter(ean__in=eans).values_list("ean", "commodity")))


sheet_for = buffer_for  # its released name


@transaction.atomic
def _change_reading(
    reading: RegisterReading, verb: str, decision: Decision, **fields: object
) -> None:
    buffer = buffer_for([ean_of(reading.channel_id)])
    current = RegisterReading.objects.filter(pk=reading.pk).exclude(status=Status.REPLACED)
    if not current.update(**fields):
        raise ReadingReplaced("A correction has replaced this reading.")
    boundary = grid.nearest_boundary(reading.read_at)
    _derive_and_save(
        buffer, [(reading.channel_id, boundary, boundary)], decision, f"{verb} {reading}"
    )


def _derive_and_save(buffer: DayBuffer, spans: list[Span], decision: Decision, change: str) -> None:
    derive(buffer, spans, sites_of(buffer.commodities), now=decision.at)
    buffer.save(now=decision.at)
    for span in spans:
        decision.note(span, change)
