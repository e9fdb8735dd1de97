"""The first half of every upload: check each reading, lock its EAN, and warn."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

from apps.contracts.models import Commodity
from apps.metering.models import Point, RegisterReading
from apps.metering.queries.sites import Site, sites_of
from apps.metering.schemas import Notice, Registers, Run, UploadResult
from apps.metering.store.buffer import DayBuffer
from apps.metering.store.channels import channels_of, check_digit
from apps.metering.store.grid import day_of
from apps.metering.validation.screening import OutOfRange, WrongUnit
from kestrel.access.auth import ForeignEan
from kestrel.core.periods import midnight
from kestrel.core.refusals import Refusal

Reading = TypeVar("Reading", Run, Registers)


@dataclass(frozen=True)
class Screened(Generic[Reading]):
    readings: list[Reading]
    buffer: DayBuffer
    sites: dict[str, Site]
    result: UploadResult  # the rejections and warnings


def screen(
    readings: Sequence[Reading],
    check: Callable[[Reading, datetime], None],
    *,
    only_eans: Collection[str] | None,
    now: datetime,
) -> Screened[Reading]:
    sound, rejected = [], []
    for reading in readings:
        try:
            check(reading, now)
            if only_eans is not None and reading.ean not in only_eans:
                raise ForeignEan(f"This token may not upload for {reading.ean}.")
            sound.append(reading)
        except Refusal as refusal:
            rejected.append(Notice.of(refusal, reading.index))

    sites = sites_of({reading.ean for reading in sound})
    registered = {ean: site.commodity for ean, site in sites.items()}
    sent = {reading.ean: reading.commodity for reading in reversed(sound)}
    buffer = DayBuffer(sent | registered)
    commodities = buffer.commodities | registered
    commodities |= {
        ean: commodity
        for ean, commodity in sent.items()
        if commodity != commodities[ean] and ean not in sites and _has_no_readings(buffer, ean)
    }
    passed = []
    opens_at = midnight(day_of(buffer.first_open_day)) if buffer.first_open_day else None
    for reading in sound:
        if reading.commodity != commodities[reading.ean]:
            rejected.append(Notice.of(_wrong_unit(reading.ean, commodities), reading.index))
        elif opens_at and _start(reading) < opens_at:
            too_old = OutOfRange(f"Readings before {day_of(buffer.first_open_day)} are not kept.")
            rejected.append(Notice.of(too_old, reading.index))
        else:
            passed.append(reading)

    firsts = {reading.ean: reading.index for reading in reversed(passed)}
    for ean in firsts:
        if commodities[ean] != buffer.commodities[ean]:
            _start_over(buffer, ean, commodities[ean])
    if unregistered := firsts.keys() - sites.keys():
        Point.objects.filter(ean__in=unregistered, awaits_connection=False).update(
            awaits_connection=True
        )
    warnings = [
        Notice(index=index, code=code, detail=detail)
        for ean, index in firsts.items()
        for code, detail in _warnings(ean, registered=ean in sites)
    ]
    return Screened(passed, buffer, sites, UploadResult(rejected=rejected, warnings=warnings))


def _has_no_readings(buffer: DayBuffer, ean: str) -> bool:
    """A point can be there for a finding alone. Its first reading then decides."""
    channels = filter(None, map(buffer.channels.get, channels_of(ean)))
    return not any(each.first_slot or each.registers_end_slot for each in channels)


def _start(reading: Run | Registers) -> datetime:
    return reading.starts_at if isinstance(reading, Run) else reading.read_at


def _wrong_unit(ean: str, commodities: dict[str, str]) -> WrongUnit:
    unit = "m3" if commodities[ean] == Commodity.GAS else "kWh"
    return WrongUnit(f"{ean} measures {commodities[ean]}, in {unit}.")


def _warnings(ean: str, *, registered: bool) -> list[tuple[str, str]]:
    warnings = []
    if not registered:
        detail = f"{ean} is not registered; its usage is kept until it has a contract."
        warnings.append(("unregistered_ean", detail))
    if int(ean[-1]) != (digit := check_digit(ean)):
        warnings.append(("wrong_check_digit", f"The check digit of {ean} should be {digit}."))
    return warnings


def _start_over(buffer: DayBuffer, ean: str, commodity: str) -> None:
    """What came in the other unit, before the connection was registered, becomes history."""
    for channel in map(buffer.channels.get, channels_of(ean)):
        if channel and channel.first_slot and channel.end_slot:
            places = buffer.span(channel.id, channel.first_slot, channel.end_slot)
            buffer.data.set(places, 0, 0, 0)
    RegisterReading.objects.filter(channel__in=channels_of(ean)).update(
        status=RegisterReading.Status.REPLACED, is_anchor=False
    )
    Point.objects.filter(ean=ean).update(commodity=commodity)
    buffer.commodities[ean] = commodity
