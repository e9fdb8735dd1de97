"""Register readings as a meter's display showed them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal

from django.db.models import F, QuerySet
from django.utils import timezone

from apps.metering.models import RegisterReading
from apps.metering.queries.series import read_usage
from apps.metering.store.channels import Direction, channel_of, channels_of, direction_of, ean_of
from apps.metering.store.codes import Source
from apps.metering.store.tables import columns
from kestrel.core.notation import in_units
from kestrel.core.periods import Period, midnight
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


def spread_across(days: Collection[tuple[str, date]]) -> dict[tuple[str, date], tuple[date, date]]:
    """Of these (EAN, day), those where only a shape says what was used before and after the day.

    Each has the days of the register readings on either side. A reading on the day itself will do.
    """
    if not days:
        return {}
    asked = [(channel_of(ean, Direction.IMPORT), midnight(day)) for ean, day in days]
    rows = run(
        """
        SELECT channel, at, before, after
        FROM unnest(%(channels)s::bigint[], %(instants)s::timestamptz[]) AS asked (channel, at),
        LATERAL (
            SELECT max(read_at) AS before FROM metering_registerreading
            WHERE channel_id = channel AND is_anchor AND read_at <= at
        ) AS earlier,
        LATERAL (
            SELECT min(read_at) AS after FROM metering_registerreading
            WHERE channel_id = channel AND is_anchor AND read_at > at
        ) AS later
        WHERE before < at - interval '1 day' AND after >= at + interval '1 day'
        """,
        **columns("channels instants", asked),
    )
    unread: dict[date, dict[str, tuple[date, date]]] = {}
    for channel, *instants in rows:
        day, before, after = map(timezone.localdate, instants)
        unread.setdefault(day, {})[ean_of(channel)] = (before, after)
    return {
        (ean, day): between[ean]
        for day, between in unread.items()
        for ean, coarse in zip(
            between, read_usage([*between], Period.day(day)).imports.coarse, strict=True
        )
        if coarse[0]
    }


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
