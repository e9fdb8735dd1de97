"""Readings in Kestrel's own layouts, which an import reads back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import groupby
from typing import IO, Literal

import numpy as np
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone

from apps.contracts.models import Commodity
from apps.metering.files.schemas import REGISTERS
from apps.metering.models import Point, RegisterReading
from apps.metering.queries import Quality, read_usage
from apps.metering.store import grid
from apps.metering.store.channels import Direction, channels_of, direction_of
from kestrel.core.notation import in_units
from kestrel.core.periods import Period
from kestrel.core.refusals import NotFound
from kestrel.core.spreadsheets import Format, csv_download, workbook_download, write_workbook

Content = Literal["intervals", "registers"]
Rows = Iterator[Sequence[object]]

INTERVALS_HEADER = ["ean", "interval_start", "direction", "kwh", "m3", "quality"]
REGISTERS_HEADER = ["ean", "meter", "read_at", *REGISTERS.values(), "multiplier", "digits"]
QUALITIES = {each: each.name.lower() for each in Quality} | {Quality.COARSE: "spread"}


class NotMetered(NotFound):
    pass


@dataclass(frozen=True)
class Export:
    eans: Sequence[str]  # none stands for all
    period: Period
    content: Content = "intervals"

    def __post_init__(self) -> None:
        if unknown := set(self.eans) - set(self._points().values_list("ean", flat=True)):
            raise NotMetered(f"There are no readings of {min(unknown)[:40]!r}.")

    @property
    def header(self) -> list[str]:
        return INTERVALS_HEADER if self.content == "intervals" else REGISTERS_HEADER

    def rows(self) -> Rows:
        read = _intervals if self.content == "intervals" else _registers
        for ean, commodity in self._points().order_by("ean").values_list("ean", "commodity"):
            yield from read(ean, self.period, commodity == Commodity.GAS)

    def write_workbook(self, file: IO[bytes]) -> None:
        write_workbook(file, self.header, self.rows(), title=self.content.capitalize())

    def download(self, format: Format) -> StreamingHttpResponse:
        name = f"{self.content}-{self.period.start}-{self.period.last_day}.{format}"
        if format == "csv":
            return csv_download(name, self.header, self.rows())
        return workbook_download(name, self.header, self.rows(), title=self.content.capitalize())

    def _points(self) -> QuerySet[Point]:
        return Point.objects.filter(ean__in=self.eans) if self.eans else Point.objects.all()


def _intervals(ean: str, period: Period, is_gas: bool) -> Rows:
    years = range(period.start.year, period.end.year + 1)
    for part in period.cut_at(date(year, 1, 1) for year in years):
        usage, first = read_usage([ean], part), grid.slots_of(part).start
        for direction, series in zip(Direction, (usage.imports, usage.exports), strict=True):
            values, qualities = series.values[0].tolist(), series.qualities[0].tolist()
            name = direction.value
            for slot in np.flatnonzero(series.qualities[0]).tolist():
                amount, quality = _amount(values[slot]), QUALITIES[qualities[slot]]
                kwh, m3 = (None, amount) if is_gas else (amount, None)
                yield [ean, _local_time(first + slot), name, kwh, m3, quality]


_amount = lru_cache(2**14)(in_units)


@lru_cache(366 * 96)  # a year, which every direction of every meter has in common
def _local_time(slot: int) -> str:
    return grid.start_of(slot).astimezone(timezone.get_default_timezone()).isoformat()


def _registers(ean: str, period: Period, is_gas: bool) -> Rows:
    """Those that count, with the one at the period's very end. A row holds both directions."""
    readings = RegisterReading.objects.filter(
        channel__in=channels_of(ean),
        read_at__range=(period.starts_at, period.ends_at),
        status=RegisterReading.Status.COUNTED,
    )
    in_order = readings.select_related("meter").order_by("read_at", "meter").iterator()
    for (read_at, meter), together in groupby(in_order, lambda each: (each.read_at, each.meter)):
        shown: dict[str, int | None] = {}
        for each in together:
            direction = direction_of(each.channel_id)
            shown |= {f"{direction}_normal": each.normal, f"{direction}_off_peak": each.off_peak}
            if each.normal is None and each.off_peak is None:
                shown["m3" if is_gas else f"{direction}_total"] = each.total
        registers = [in_units(shown.get(column)) for column in REGISTERS]
        yield [ean, meter.serial, read_at, *registers, meter.multiplier.normalize(), meter.digits]
