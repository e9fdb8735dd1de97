"""The one way in for register readings: API, file, telegram, staff and customer."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal

from django.db import transaction

from apps.metering.models import Meter, RegisterReading
from apps.metering.operations.readings import lock_eans
from apps.metering.operations.screening import screen
from apps.metering.registers import tables
from apps.metering.registers.deriving import derive
from apps.metering.registers.tables import Key, Moment, Row
from apps.metering.schemas import Notice, Registers, Source, UploadResult
from apps.metering.store import grid
from apps.metering.store.channels import channel_of
from apps.metering.store.precedence import CREDIBLE_AHEAD
from apps.metering.store.tables import write_channels
from apps.metering.validation.screening import check_registers


@transaction.atomic
def store_register_readings(
    readings: Sequence[Registers],
    *,
    now: datetime,
    source: Source = Source.API,
    only_eans: Collection[str] | None = None,
) -> UploadResult:
    """Like `store_readings`, but it counts readings. Their advances become intervals at once."""
    screened = screen(readings, check_registers, only_eans=only_eans, now=now)
    if not screened.readings:
        return screened.result

    meters = _meters(screened.readings)
    incoming = [
        list(_rows(each, meters[each.ean, each.meter].pk, now)) for each in screened.readings
    ]
    stored, agreed = tables.read_current({row.key for rows in incoming for row in rows})
    current = {key: row for key, (_, row) in stored.items()}
    closed = set() if source in (Source.STAFF, Source.MARKET) else agreed
    counts = Counter(min(_compete(row, current, closed, now) for row in rows) for rows in incoming)
    changed = _write(stored, current, source)

    buffer = screened.buffer
    spans = [(row.channel, at := grid.nearest_boundary(row.read_at), at) for row in changed]
    for id, _, boundary in spans:
        channel = buffer.channel(id)
        channel.registers_end_slot = max(channel.registers_end_slot or 0, boundary)
    if changed:
        write_channels(map(buffer.channel, {row.channel for row in changed}))
    derive(buffer, spans, screened.sites, now=now)
    buffer.save(now=now)
    warnings = list(_meter_warnings(screened.readings, meters))
    return UploadResult(**counts, warnings=warnings) + screened.result


@transaction.atomic
def note_meter(
    ean: str, *, commodity: str, serial: str, digits: int | None, multiplier: Decimal | None
) -> None:
    """A meter that is known before its first reading. One that Kestrel has stays as it is."""
    lock_eans({ean: commodity})
    described = {"digits": digits, "multiplier": multiplier or Decimal(1)}
    Meter.objects.get_or_create(point_id=ean, serial=serial, defaults=described)


def _meters(readings: list[Registers]) -> dict[tuple[str, str], Meter]:
    new = {
        (each.ean, each.meter): (each.multiplier or Decimal(1), each.digits)
        for each in reversed(readings)
    }
    Meter.objects.bulk_create(
        [
            Meter(point_id=ean, serial=serial, multiplier=multiplier, digits=digits)
            for (ean, serial), (multiplier, digits) in new.items()
        ],
        ignore_conflicts=True,
    )
    meters = Meter.objects.filter(point__in={ean for ean, _ in new})
    return {(meter.point_id, meter.serial): meter for meter in meters}


def _meter_warnings(
    readings: list[Registers], meters: dict[tuple[str, str], Meter]
) -> Iterator[Notice]:
    for reading in readings:
        meter = meters[reading.ean, reading.meter]
        if reading.multiplier not in (None, meter.multiplier) or reading.digits not in (
            None,
            meter.digits,
        ):
            detail = f"Meter {meter} keeps its multiplier and digits; staff can change them."
            yield Notice(index=reading.index, code="meter_differs", detail=detail)


def _rows(reading: Registers, meter: int, now: datetime) -> Iterator[Row]:
    read_at, recorded_at = reading.read_at.astimezone(UTC), reading.recorded_at or now
    for direction, shown in reading.by_direction().items():
        channel = channel_of(reading.ean, direction)
        yield Row(channel, read_at, meter, recorded_at.astimezone(UTC), *shown)


def _compete(row: Row, current: dict[Key, Row], closed: set[Moment], now: datetime) -> str:
    """The greatest of (`recordedAt`, value) stays. The words sort by how much happened."""
    if (row.channel, row.read_at) in closed:
        return "ignored"
    holder = current.setdefault(row.key, row)
    if holder is row:
        return "accepted"
    credible = holder.recorded_at <= now + CREDIBLE_AHEAD
    if credible and (row.recorded_at, row.registers) < (holder.recorded_at, holder.registers):
        return "ignored"
    current[row.key] = row
    return "duplicates" if row.registers == holder.registers else "corrected"


def _write(
    stored: dict[Key, tuple[int, Row]], current: dict[Key, Row], source: Source
) -> list[Row]:
    """Returns the rows that are new or corrected."""
    changed, replaced, repeated = [], [], []
    for key, row in current.items():
        id, old = stored.get(key, (0, None))
        if old is None or old.registers != row.registers:
            changed.append(row)
            replaced += [(id, RegisterReading.Status.REPLACED.value, False)] if old else []
        elif old != row:
            repeated.append((id, row.recorded_at))
    if replaced:
        tables.set_statuses(replaced)
    if repeated:
        tables.touch(repeated)
    if changed:
        tables.insert(changed, source.value)
    return changed
