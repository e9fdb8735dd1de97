"""The JSON of an upload. It is read with msgspec, one reading at a time, so that a large batch
is quick and a bad reading leaves the others alone."""

import re
import struct
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

import msgspec
import numpy as np

from apps.contracts.models import Commodity
from apps.metering.schemas import MISSING, Registers, Run
from apps.metering.store.channels import Direction
from apps.metering.store.grid import QUARTER, Integers
from apps.metering.store.packing import LARGEST_VALUE
from apps.metering.validation.screening import BadValue
from kestrel.core.refusals import Refusal

Amount = int | float | str | None
Amounts = float | str | list[float | str | None] | None

# Rounds half up; the margin makes up for a half that a float holds as just under.
HALF = 0.500001
LARGEST_AMOUNT = LARGEST_VALUE / 1000
NUMBER = re.compile(r" *[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,4})? *", re.ASCII)


class BadTime(Refusal):
    pass


class Form(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    pass


class Reading(Form):
    """One interval, or with an array a run of them, `null` where missing."""

    ean: str
    interval_start: str
    kwh: Amounts = None
    m3: Amounts = None
    direction: Direction = Direction.IMPORT
    quality: Literal["measured", "estimated"] = "measured"
    resolution: timedelta = QUARTER
    recorded_at: str | None = None

    def as_run(self, index: int, cloud_event: tuple[str, str] | None = None) -> Run:
        if (self.kwh is None) == (self.m3 is None):
            raise BadValue("A reading has either kwh or m3.")
        return Run(
            ean=self.ean,
            starts_at=_instant("intervalStart", self.interval_start),
            values=_thousandths(self.kwh if self.m3 is None else self.m3),
            direction=self.direction,
            commodity=Commodity.ELECTRICITY if self.m3 is None else Commodity.GAS,
            resolution=self.resolution,
            estimated=self.quality == "estimated",
            recorded_at=_recorded_at(self.recorded_at),
            index=index,
            cloud_event=cloud_event,
        )


class MeterDisplay(Form, kw_only=True):
    """Cumulative values, in kWh or m³. `multiplier` and `digits` describe a new meter."""

    meter: str | None = None
    import_normal: Amount = None
    import_off_peak: Amount = None
    import_total: Amount = msgspec.field(default=None, name="import")
    export_normal: Amount = None
    export_off_peak: Amount = None
    export_total: Amount = msgspec.field(default=None, name="export")
    m3: Amount = None
    multiplier: Amount = None
    digits: int | None = None

    def taken(self, ean: str, read_at: datetime, **more: Any) -> Registers:
        given = {name: getattr(self, name) for name in MeterDisplay.__struct_fields__}
        more |= {"meter": (given.pop("meter") or "").strip(), "digits": given.pop("digits")}
        _check_spelling(given.values())
        more |= {name: Decimal(str(each)) for name, each in given.items() if each is not None}
        return Registers(ean=ean, read_at=read_at, **more)


class RegisterReading(MeterDisplay, kw_only=True):
    ean: str
    read_at: str
    recorded_at: str | None = None

    def as_registers(self, index: int) -> Registers:
        read_at, recorded_at = _instant("readAt", self.read_at), _recorded_at(self.recorded_at)
        return self.taken(self.ean, read_at, recorded_at=recorded_at, index=index)


class MeterExchange(Form):
    """The old meter's last reading and the new one's first, at one instant."""

    ean: str
    at: str
    old: MeterDisplay
    new: MeterDisplay

    def as_registers(self) -> tuple[Registers, Registers]:
        at = _instant("at", self.at)
        return self.old.taken(self.ean, at), self.new.taken(self.ean, at, index=1)


def _recorded_at(text: str | None) -> datetime | None:
    return None if text is None else _instant("recordedAt", text)


@lru_cache(maxsize=256)
def _instant(name: str, text: str) -> datetime:
    try:
        return datetime.fromisoformat(text.upper())
    except ValueError:
        example = "2026-10-06T02:15:00+02:00"
        raise BadTime(f"{name} {text[:40]!r} is not a time such as {example}.") from None


def _thousandths(amounts: Amounts) -> Integers:
    if isinstance(amounts, float) and 0 <= amounts <= LARGEST_AMOUNT:
        return np.array([int(amounts * 1000 + HALF)])  # a streaming meter's usual upload
    given = amounts if isinstance(amounts, list) else [amounts]
    with suppress(struct.error):  # a run of plain numbers, the usual upload of a whole day
        values = np.frombuffer(struct.pack(f"{len(given)}d", *given))
        if given and 0 <= values[values.argmin()] <= values[values.argmax()] <= LARGEST_AMOUNT:
            return (values * 1000 + HALF).astype(np.int64)
    if str in set(map(type, given)):
        _check_spelling(given)
    values = np.array(given, np.float64)
    sound = (values >= 0) & (values <= LARGEST_AMOUNT)
    for position in (~sound).nonzero()[0].tolist():
        if given[position] is not None:
            wrong = str(given[position])[:40]
            raise BadValue(f"{wrong} is not a number from 0 to {LARGEST_VALUE // 1000:,}.")
    return np.where(sound, values * 1000 + HALF, MISSING).astype(np.int64)


def _check_spelling(amounts: Iterable[Amount]) -> None:
    """Python alone would read "1_0" as ten."""
    for amount in amounts:
        if isinstance(amount, str) and not NUMBER.fullmatch(amount):
            raise BadValue(f"{amount[:40]!r} is not a number such as 0.42.")
