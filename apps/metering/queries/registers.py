"""Register readings as a meter's display showed them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from django.db.models import F, QuerySet

from apps.metering.models import RegisterReading
from apps.metering.store.channels import Direction, channel_of, channels_of, direction_of, ean_of
from apps.metering.store.codes import Source
from apps.metering.store.tables import columns
from kestrel.core.notation import in_units
from kestrel.core.sql import run


@dataclass(frozen=True, slots=True)
class Display:
    """One direction's registers, in kWh or m³."""

    direction: Direction
    meter: str
    read_at: datetime
    source: Source
    total: Decimal
    normal: Decimal | None
    off_peak: Decimal | None


def registers_near(
    moments: Sequence[tuple[str, datetime]], *, within: timedelta = timedelta(days=1)
) -> Mapping[tuple[str, datetime], list[Display]]:
    """For each (EAN, instant): the nearest sound reading of each direction that has one."""
    found: dict[tuple[str, datetime], list[Display]] = {moment: [] for moment in moments}
    if not found:
        return found
    asked = [(channel_of(ean, each), at) for ean, at in found for each in Direction]
    rows = run(
        """
        SELECT channel, at, serial, read_at, source, total, normal, off_peak
        FROM unnest(%(channels)s::bigint[], %(instants)s::timestamptz[]) AS asked (channel, at),
        LATERAL (
            SELECT * FROM metering_registerreading
            WHERE channel_id = channel AND is_anchor
                AND read_at BETWEEN at - %(within)s AND at + %(within)s
            ORDER BY greatest(read_at - at, at - read_at) LIMIT 1
        ) AS nearest JOIN metering_meter ON metering_meter.id = meter_id
        ORDER BY channel
        """,
        within=within,
        **columns("channels instants", asked),
    )
    for channel, at, *reading in rows:
        found[ean_of(channel), at].append(_display(channel, *reading))
    return found


def latest_registers(ean: str) -> list[Display]:
    """The last sound reading of each direction that has one."""
    fields = ("channel", "meter__serial", "read_at", "source", "total", "normal", "off_peak")
    return [
        _display(*row)
        for channel in channels_of(ean)
        for row in counted_readings(channel).reverse().values_list(*fields)[:1]
    ]


def counted_readings(channel: int) -> QuerySet[RegisterReading]:
    """Oldest first; at an exchange, the old meter before the new."""
    counted = RegisterReading.objects.filter(channel=channel, status=RegisterReading.Status.COUNTED)
    return counted.order_by("read_at", F("meter__installed_at").asc(nulls_first=True), "id")


def _display(
    channel: int,
    meter: str,
    read_at: datetime,
    source: int,
    total: int,
    normal: int | None,
    off_peak: int | None,
) -> Display:
    registers = in_units(total), in_units(normal), in_units(off_peak)
    return Display(direction_of(channel), meter, read_at, Source(source), *registers)
