"""Rows of cumulative register readings."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import time
from decimal import Decimal
from typing import Any

from apps.metering.files.layouts import MeterLayout
from apps.metering.files.report import Report
from apps.metering.files.schemas import REGISTERS
from apps.metering.schemas import Registers
from kestrel.core.periods import DAY
from kestrel.core.tables import BadRow, Row, Table


class RegisterReader:
    def __init__(self, layout: MeterLayout, table: Table) -> None:
        self.layout = layout
        self.columns = {name: column for name, column in REGISTERS.items() if column in table}
        self.time = "read_time" if "read_time" in table else ""

    def read(self, row: Row) -> Iterator[Registers]:
        """Without its EAN, and at a time that may be naive. A row may hold electricity and gas."""
        values = self._values(row)
        gas = {"m3": values.pop("m3")} if "m3" in values else {}
        if self.layout.form.zeros_are_missing:
            gas, values = (each if any(each.values()) else {} for each in (gas, values))
            if not gas and not values:
                return
        for direction in ("import", "export"):
            pair = [f"{direction}_normal", f"{direction}_off_peak"]
            if sum(each in values for each in pair) == 1:
                raise BadRow(f"it has one of the two {direction} registers, and not the other.")
        read_at = row.moment("read_at", self.time)
        is_late = self.layout.form.date_is_end_of_day and read_at.time() == time.min
        blank = Registers(
            ean="",
            read_at=read_at + DAY if is_late else read_at,
            meter=row.code("meter"),
            multiplier=row.decimal("multiplier") if row.has("multiplier") else None,
            digits=int(row.decimal("digits")) if row.has("digits") else None,
            index=row.number,
        )
        for registers in filter(None, (gas, values)):
            yield replace(blank, **registers)

    def _values(self, row: Row) -> dict[str, Any]:
        all_gas, values = self.layout.is_gas(row), {}
        for name, column in self.columns.items():
            if row.has(column):
                is_gas = all_gas or name == "m3"
                power = self.layout.power(is_gas=is_gas)
                value = row.decimal(column, "" if power else "m3" if is_gas else "kWh")
                values[name] = value.scaleb(power) if power else value
        if not (all_gas and values):
            return values
        if sum(map(bool, values.values())) > 1:
            raise BadRow("it is of gas, which has one register, and has several.")
        return {"m3": sum(values.values())}


def placed(
    ean: str, readings: list[Registers], layout: MeterLayout, report: Report
) -> Iterator[Registers]:
    """Registers only rise, so in the repeated hour the lower of two readings is the earlier."""
    readings = sorted(readings, key=lambda each: (each.read_at.replace(tzinfo=None), _sum(each)))
    found, _ = layout.instants([each.read_at for each in readings])
    for at, reading in zip(found, readings, strict=True):
        if isinstance(at, BadRow):
            report.reject(reading.index, at)
        else:
            yield replace(reading, ean=ean, read_at=at)


def _sum(reading: Registers) -> Decimal:
    return Decimal(sum(getattr(reading, column) or 0 for column in REGISTERS))
