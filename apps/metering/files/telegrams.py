"""P1 telegrams of Dutch (DSMR 4 and 5) and Belgian (eMUCS) meters, as the port sends them."""

import io
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from fastcrc import crc16

from apps.metering.files.report import Report
from apps.metering.schemas import Registers
from kestrel.core.refusals import Refusal
from kestrel.core.uploads import Upload

LONGEST_LINE, MOST_LINES = 4096, 500

HEADER = re.compile(r"/[A-Za-z]{3}.*")
OBJECT = re.compile(r"^(\d-\d:\d+\.\d+\.\d+)\((.*)\)", re.MULTILINE | re.ASCII)
ENERGY = re.compile(r"(\d{1,9}(?:\.\d{1,6})?)\*kWh", re.ASCII)
GAS = re.compile(r"(\d{12}[SW])\)\((\d{1,9}(?:\.\d{1,6})?)\*m3", re.ASCII)

TIME, SERIAL, BELGIAN_VERSION = "0-0:1.0.0", "0-0:96.1.1", "0-0:96.1.4"
GAS_DEVICE = 3
DUTCH_RATES = {0: "total", 1: "off_peak", 2: "normal"}
BELGIAN_RATES = {0: "total", 1: "normal", 2: "off_peak"}


class BadTelegram(Refusal):
    pass


class BadChecksum(BadTelegram):
    pass


def is_capture(upload: Upload) -> bool:
    return bool(re.search(rb"[\r\n]\d-\d:\d+\.\d+\.\d+\(", upload.rewound().read(8192)))


def read_telegrams(upload: Upload, report: Report) -> Iterator[Registers]:
    """Each telegram's electricity and its gas, without an EAN."""
    number, last_gas = 0, None
    for number, (body, checksum) in enumerate(_split(upload, report), 1):
        try:
            _check(body, checksum)
            objects = dict(OBJECT.findall(body))
            yield _electricity(objects, number)
        except BadTelegram as refusal:
            report.reject(number, refusal)
            continue
        # Gas is measured every five minutes or every hour, and repeated in between.
        if (gas := _gas(objects, number)) and (gas.read_at, gas.m3) != last_gas:
            last_gas = gas.read_at, gas.m3
            yield gas
    if not number:
        raise BadTelegram('There is no whole telegram in this: one runs from "/" to "!" and a CRC.')


def _split(upload: Upload, report: Report) -> Iterator[tuple[str, str]]:
    """A capture may start and stop anywhere. The CRC is over CRLF, whatever the file has now."""
    text = io.TextIOWrapper(upload.reader(), "latin-1")
    lines: list[str] = []
    cut_off = False
    while line := text.readline(LONGEST_LINE):
        line = line.removesuffix("\n")
        if header := HEADER.search(line):
            cut_off, lines = cut_off or bool(lines), [header[0]]
        elif lines and line.startswith("!"):
            yield "\r\n".join([*lines, "!"]), line[1:].strip()
            lines = []
        elif 0 < len(lines) < MOST_LINES:
            lines.append(line)
        else:
            cut_off = cut_off or bool(OBJECT.match(line))
    if cut_off or lines:
        report.warn(0, "partial_telegram", "A telegram without its start or its end was skipped.")


def _check(body: str, checksum: str) -> None:
    if not re.fullmatch(r"[0-9A-Fa-f]{1,4}", checksum):
        raise BadChecksum("it ends without a CRC. Meters before DSMR 4 are not supported.")
    unpadded = "\r\n".join(map(str.rstrip, body.split("\r\n")))  # a terminal may add spaces
    if all(crc16.arc(text.encode("latin-1")) != int(checksum, 16) for text in (body, unpadded)):
        raise BadChecksum(f"it does not match its CRC ({checksum}), so it is damaged.")


def _electricity(objects: Mapping[str, str], number: int) -> Registers:
    if not (read_at := _instant(objects.get(TIME, ""))):
        raise BadTelegram(f"it has no time ({TIME}) that can be read.")
    registers: dict[str, Any] = {}
    for direction, code in [("import", "1-0:1.8"), ("export", "1-0:2.8")]:
        for rate, name in (BELGIAN_RATES if BELGIAN_VERSION in objects else DUTCH_RATES).items():
            if (value := objects.get(f"{code}.{rate}")) is None:
                continue
            if not (energy := ENERGY.fullmatch(value)):
                raise BadTelegram(f"register {code}.{rate} reads {value[:40]!r}, and not kWh.")
            registers[f"{direction}_{name}"] = Decimal(energy[1])
    meter = _serial(objects.get(SERIAL, ""))
    return Registers(ean="", read_at=read_at, meter=meter, index=number, **registers)


def _gas(objects: Mapping[str, str], number: int) -> Registers | None:
    """From the M-Bus channel that spoke last. A dead one has no unit, or a date in 1970."""
    live = []
    for channel in ("0-1", "0-2", "0-3", "0-4"):
        is_gas = objects.get(f"{channel}:24.1.0", "").lstrip("0") == str(GAS_DEVICE)
        value = objects.get(f"{channel}:24.2.1") or objects.get(f"{channel}:24.2.3", "")
        if is_gas and (gas := GAS.fullmatch(value)) and (read_at := _instant(gas[1])):
            code = objects.get(f"{channel}:96.1.0") or objects.get(f"{channel}:96.1.1", "")
            m3, meter = Decimal(gas[2]), _serial(code)
            live.append(Registers(ean="", read_at=read_at, meter=meter, m3=m3, index=number))
    return max(live, key=lambda reading: reading.read_at, default=None)


def _instant(stamp: str) -> datetime | None:
    """The last letter says summer or winter time, which tells the repeated hour apart."""
    offset = {"S": "+0200", "W": "+0100"}.get(stamp[-1:], "")
    try:
        instant = datetime.strptime(stamp[:-1] + offset, "%y%m%d%H%M%S%z")
    except ValueError:
        return None
    return instant if instant.year >= 2000 else None


def _serial(code: str) -> str:
    """Most meters send it as ASCII in hexadecimal."""
    try:
        serial = bytes.fromhex(code).decode("ascii")
    except ValueError:
        return code
    return serial.strip() if serial.isprintable() else code
