"""What a result document says, read one metering point at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache

from apps.metering.schemas import Registers
from apps.metering.store.channels import is_ean
from apps.metering.validation.screening import BadEan, BadValue, WrongUnit
from kestrel.core.limits import ROWS
from kestrel.core.refusals import Refusal
from kestrel.core.tables import BadRow, instants
from kestrel.core.tables.dates import read_moment
from kestrel.core.uploads import Upload, count_in
from kestrel.core.xml import Element, stream_xml, text_at

ROOT = "P4CollectedDataBatchResultResponseEnvelope"
REGISTERS = {
    "1.8.0": "import_total",
    "1.8.1": "import_off_peak",
    "1.8.2": "import_normal",
    "2.8.0": "export_total",
    "2.8.1": "export_off_peak",
    "2.8.2": "export_normal",
}
# The power of ten that makes each a kWh or an m³.
ELECTRICITY_UNITS, GAS_UNITS = {"KWH": 0, "WH": -3}, {"MTQ": 0, "DM3": -3}
NUMBER = re.compile(r"\+?\d{1,15}(\.\d{0,15})?", re.ASCII)


class NotAP4Result(Refusal):
    pass


class HubFault(Refusal):
    pass


class P4Rejected(Refusal):
    pass


@dataclass
class MeteringPoint:
    """The answer to one question. It may have both readings and a refusal."""

    number: int
    ean: str
    day: date | None
    reason: str
    meters: list[list[Registers]] = field(default_factory=list)  # of each, in order of time
    unknown_registers: set[str] = field(default_factory=set)
    absent: int = 0
    refusal: Refusal | None = None


def read_points(upload: Upload) -> Iterator[MeteringPoint]:
    """The document may be in its SOAP envelope, or taken out of it."""
    ROWS.check(count_in(upload.rewound(), b"P4MeteringPoint")[0] // 2)
    number, is_result = 0, False
    for element in stream_xml(upload, "P4MeteringPoint", "P4Content", "Fault", ROOT):
        if element.tag == "P4MeteringPoint":
            yield _point(element, number := number + 1)
        elif element.tag == ROOT:
            is_result = True
        else:
            check_for_fault(element)
    if not is_result:
        raise NotAP4Result(f"The XML is not a P4 result: it has no {ROOT}.")


def check_for_fault(element: Element) -> None:
    """A SOAP fault, or the rejection of a whole batch."""
    if element.tag == "Fault":
        parts = ["ErrorCode", "ErrorText", "ErrorDetails"]
        words = _words(element, *parts) or _words(element, "faultstring", "Text")
        raise HubFault(f"The hub reports a fault: {words or 'it gives no reason'}.")
    if words := _words(element, "RejectionCode", "RejectionText"):
        raise HubFault(f"The hub rejected the batch: {words}.")


def _words(element: Element, *tags: str) -> str:
    words = " ".join(each.text or "" for each in element.iter(*tags))
    return " ".join(words.split())[:500].rstrip(".")


def _point(element: Element, number: int) -> MeteringPoint:
    point = MeteringPoint(number, text_at(element, "EANID"), None, text_at(element, "QueryReason"))
    with suppress(BadRow):
        point.day = _moment(text_at(element, "QueryDate")[:10]).date()
    try:
        if not is_ean(point.ean):
            raise BadEan(f"An EAN has 18 digits, unlike {point.ean[:40]!r}.")
        point.meters = [_readings(meter, point) for meter in element.iter("P4EnergyMeter")]
        if words := _words(element, "RejectionCode", "RejectionText"):
            raise P4Rejected(f"The hub rejected the question about {point.ean}: {words}.")
    except Refusal as refusal:
        point.refusal = refusal
    return point


def _readings(meter: Element, point: MeteringPoint) -> list[Registers]:
    shown: dict[datetime, dict[str, Decimal]] = defaultdict(dict)
    names = set()
    for register in meter.iter("P4Register"):
        code, unit = text_at(register, "ID"), text_at(register, "MeasureUnit").upper()
        if not (name := "m3" if unit in GAS_UNITS else REGISTERS.get(code)):
            point.unknown_registers.add(code[:20])
            continue
        if (power := (ELECTRICITY_UNITS | GAS_UNITS).get(unit)) is None:
            raise WrongUnit(f"Register {code} is in {unit[:20]!r}, not in KWH, WH, MTQ or DM3.")
        names.add(name)
        for at, text in _values(register):
            if not text:
                point.absent += 1
            elif not NUMBER.fullmatch(text):
                raise BadValue(f"Register {code[:20]} reads {text[:40]!r}, which is no reading.")
            elif shown[at].setdefault(name, value := Decimal(text).scaleb(power)) != value:
                raise BadValue(f"Register {code[:20]} has two readings for {at.isoformat()}.")
    serial = text_at(meter, "ID")
    return [
        Registers(ean=point.ean, read_at=at, meter=serial, index=point.number, **whole)  # type: ignore[arg-type]
        for at, values in sorted(shown.items())
        if (whole := _whole(values, names))
    ]


def _values(register: Element) -> Iterator[tuple[datetime, str]]:
    readings = [{part.tag: part.text or "" for part in each} for each in register.iter("P4Reading")]
    found, _ = instants([_moment(each.get("ReadingDateTime", "")) for each in readings])
    for at, reading in zip(found, readings, strict=True):
        if isinstance(at, BadRow):
            raise at
        yield at, reading.get("Reading", "").strip()


@lru_cache(2**12)
def _moment(text: str) -> datetime:
    return read_moment(text, day_first=lambda separator: None)


def _whole(values: dict[str, Decimal], registers: set[str]) -> dict[str, Decimal]:
    """Of each direction both rates, or else its total. One rate alone would look like a fall."""
    for direction in ("import", "export"):
        rates = registers & {f"{direction}_normal", f"{direction}_off_peak"}
        if len(rates) == 2 and rates <= values.keys():
            values.pop(f"{direction}_total", None)
        elif len(rates) == 2 or f"{direction}_total" in registers:
            values = {name: value for name, value in values.items() if name not in rates}
    return values
