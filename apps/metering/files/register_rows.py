"""Rows of cumulative register readings."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from apps.metering.files.layouts import REGISTERS
from apps.metering.files.report import Report
from apps.metering.schemas import Registers
from kestrel.core.tables import BadRow, Row, instants


def read_registers(row: Row) -> Iterator[Registers]:
    """Without its EAN, and at a time that may be naive. A row may hold electricity and gas."""
    values: dict[str, Any] = {
        column: row.decimal(column, "m3" if column == "m3" else "kWh")
        for column in REGISTERS
        if row.has(column)
    }
    for direction in ("import", "export"):
        pair = [f"{direction}_normal", f"{direction}_off_peak"]
        if sum(each in values for each in pair) == 1:
            raise BadRow(f"it has one of the two {direction} registers, and not the other.")
    blank = Registers(
        ean="",
        read_at=row.moment("read_at"),
        meter=row.code("meter"),
        multiplier=row.decimal("multiplier") if row.has("multiplier") else None,
        digits=int(row.decimal("digits")) if row.has("digits") else None,
        index=row.number,
    )
    if "m3" in values:
        yield replace(blank, m3=values.pop("m3"))
    if values:
        yield replace(blank, **values)


def placed(ean: str, readings: list[Registers], report: Report) -> Iterator[Registers]:
    """Registers only rise, so in the repeated hour the lower of two readings is the earlier."""
    readings = sorted(readings, key=lambda each: (each.read_at.replace(tzinfo=None), _sum(each)))
    found, _ = instants([each.read_at for each in readings])
    for at, reading in zip(found, readings, strict=True):
        if isinstance(at, BadRow):
            report.reject(reading.index, at)
        else:
            yield replace(reading, ean=ean, read_at=at)


def _sum(reading: Registers) -> Decimal:
    return Decimal(sum(getattr(reading, column) or 0 for column in REGISTERS))
