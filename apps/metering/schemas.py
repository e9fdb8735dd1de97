"""What goes into metering, and what it answers."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from django.http import HttpResponse, JsonResponse

from apps.contracts.models import Commodity
from apps.metering.amounts import in_thousandths
from apps.metering.store.channels import Direction
from apps.metering.store.codes import Quality, Source
from apps.metering.store.grid import QUARTER, Integers
from kestrel.core.problems import problem
from kestrel.core.refusals import Refusal
from kestrel.core.schema import Schema

__all__ = ["MISSING", "Direction", "Notice", "Quality", "Registers", "Run", "Source"]

MISSING = -1


@dataclass(slots=True, kw_only=True)  # a frozen one takes four times as long to make
class Run:
    """Consecutive intervals of one channel, in whole Wh or litres, with `MISSING` in the gaps."""

    ean: str
    starts_at: datetime
    values: Integers
    direction: Direction = Direction.IMPORT
    commodity: str = Commodity.ELECTRICITY
    resolution: timedelta = QUARTER  # whole days follow the local clock
    estimated: bool = False
    recorded_at: datetime | None = None
    index: int = 0  # what a rejection or a warning calls it
    cloud_event: tuple[str, str] | None = None  # the source and id that it came with


class Shown(NamedTuple):
    """One direction's registers, in Wh or litres."""

    total: int
    normal: int | None
    off_peak: int | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Registers:
    """What a meter's display showed, in kWh or m³. Per direction: two registers, or one total."""

    ean: str
    read_at: datetime
    meter: str = ""  # the serial number, when it is known
    import_normal: Decimal | None = None
    import_off_peak: Decimal | None = None
    import_total: Decimal | None = None
    export_normal: Decimal | None = None
    export_off_peak: Decimal | None = None
    export_total: Decimal | None = None
    m3: Decimal | None = None
    multiplier: Decimal | None = None  # this and `digits` describe a meter that is new to Kestrel
    digits: int | None = None
    recorded_at: datetime | None = None
    index: int = 0

    @property
    def commodity(self) -> str:
        return Commodity.ELECTRICITY if self.m3 is None else Commodity.GAS

    def by_direction(self) -> dict[Direction, Shown]:
        imported = self.import_total if self.m3 is None else self.m3
        found = {}
        for direction, registers in [
            (Direction.IMPORT, (imported, self.import_normal, self.import_off_peak)),
            (Direction.EXPORT, (self.export_total, self.export_normal, self.export_off_peak)),
        ]:
            total, normal, off_peak = (
                None if each is None else in_thousandths(each) for each in registers
            )
            if (normal, off_peak) != (None, None):
                total = (normal or 0) + (off_peak or 0)
            if total is not None:
                found[direction] = Shown(total, normal, off_peak)
        return found


class Notice(Schema):
    index: int
    code: str
    detail: str

    @classmethod
    def of(cls, refusal: Refusal, index: int) -> "Notice":
        return cls(index=index, code=refusal.code, detail=str(refusal))


class UploadResult(Schema):
    """The counts are of quarter-hours, or of register readings. Results can be added up."""

    accepted: int = 0
    duplicates: int = 0
    corrected: int = 0
    ignored: int = 0
    rejected: list[Notice] = []
    warnings: list[Notice] = []

    def __add__(self, other: "UploadResult") -> "UploadResult":
        warnings = {each.detail: each for each in other.warnings + self.warnings}
        return UploadResult(
            accepted=self.accepted + other.accepted,
            duplicates=self.duplicates + other.duplicates,
            corrected=self.corrected + other.corrected,
            ignored=self.ignored + other.ignored,
            rejected=sorted(self.rejected + other.rejected, key=lambda each: each.index),
            warnings=sorted(warnings.values(), key=lambda each: each.index),
        )

    @property
    def counted(self) -> int:
        return self.accepted + self.duplicates + self.corrected + self.ignored

    def response(self) -> HttpResponse:
        """200, or 207 when a part was rejected; a problem document too when all was."""
        body = self.model_dump(by_alias=True)
        if self.counted or not self.rejected:
            return JsonResponse(body, status=207 if self.rejected else 200)
        forbidden = all(each.code == "foreign_ean" for each in self.rejected)
        detail = f"Nothing was stored. {self.rejected[0].detail}"
        return problem(403 if forbidden else 422, "all_rejected", detail, **body)


Outcome = UploadResult  # its released name
