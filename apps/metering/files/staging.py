"""Reading a whole table before any of it is stored, and handing it over EAN by EAN."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from apps.contracts.models import Commodity, Connection
from apps.metering.files.interval_rows import Interval, IntervalReader
from apps.metering.files.layouts import MeterLayout
from apps.metering.files.register_rows import RegisterReader, placed
from apps.metering.files.report import Report
from apps.metering.files.runs import RunMaker
from apps.metering.files.spool import Spool
from apps.metering.models import Point
from apps.metering.schemas import Direction, Registers, Run
from apps.metering.validation.screening import InTheFuture
from kestrel.core.limits import METER_FILE_YEARS
from kestrel.core.refusals import Refusal
from kestrel.core.tables import Row, Table

# Takes what is being done, how many rows or values are done, and how many there are.
Progress = Callable[[str, int, int], None]

# In place of an EAN, for a file that will not be stored. It may have one meter of each commodity.
NOBODY = "0" * 18
NOBODYS_EANS: dict[str, str] = {Commodity.ELECTRICITY: NOBODY, Commodity.GAS: "1" * 18}


class NoEan(Refusal):
    pass


class SeveralEans(Refusal):
    pass


class HalfTheRates(Refusal):
    pass


class SpanTooLong(Refusal):
    pass


def check_one_ean(own: set[str], replacement: str) -> None:
    if len(own) > 1:
        raise SeveralEans(
            f"The file has more than one EAN ({' and '.join(sorted(each[:40] for each in own))}), "
            f"so they cannot all become {replacement}."
        )


def commodity_of(ean: str) -> str:
    """What is known of the EAN; electricity when nothing is."""
    for model in (Connection, Point):
        for commodity in model.objects.filter(ean=ean).values_list("commodity", flat=True):
            return commodity
    return Commodity.ELECTRICITY


@dataclass
class StagedTable:
    layout: MeterLayout
    table: Table
    ean: str  # supplies or replaces the table's own
    report: Report
    now: datetime
    spool: Spool[Any] = field(init=False)
    # The commodity that is taken from the table, for each of its EANs.
    commodities: dict[str, str] = field(default_factory=dict)
    _replaced_eans: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def __post_init__(self) -> None:
        if not self.ean and "ean" not in self.table:
            raise NoEan(
                f"This {self.layout.name} file has no EAN in it. Give the EAN of the connection "
                "whose readings these are."
            )
        for direction in Direction:
            pair = [f"{direction}_normal", f"{direction}_off_peak"]
            if len(present := [column for column in pair if column in self.table]) == 1:
                heading = self.table.heading(present[0])
                raise HalfTheRates(f"The file has {heading!r}, but no column for the other rate.")
        self.spool = Spool(rows=self.table.sheet.height)

    def read(self, progress: Progress) -> None:
        layout, table = self.layout, self.table
        read = (RegisterReader if layout.has_registers else IntervalReader)(layout, table).read
        years: dict[int, int] = {}
        empty_rows, mixed = 0, set()
        by_commodity = self.ean == NOBODY and not layout.form.gas_also_in_kwh
        for row in table:
            if not row.number % 10_000:
                progress("Reading", row.number, table.sheet.height)
            ean, records = self._read_row(row, read, years)
            empty_rows += bool(ean and not records)
            for record in records:
                ean = NOBODYS_EANS[record.commodity] if by_commodity else ean
                self.spool.add(ean, record)
                if self.commodities.setdefault(ean, record.commodity) != record.commodity:
                    mixed.add(ean)
        self.spool.flush()
        self._check_whole(years)
        for ean in mixed:
            is_gas = layout.form.gas_also_in_kwh
            self.commodities[ean] = Commodity.GAS if is_gas else commodity_of(ean)
        if empty_rows:
            self.report.warn(0, "empty_rows", f"{empty_rows:,} rows have no value, and are gaps.")
        if unknown := ", ".join(table.unknown_columns[:20]):
            self.report.warn(0, "unknown_columns", f"These columns were not read: {unknown}.")

    def readings(self, progress: Progress) -> Iterator[Run | Registers]:
        done = 0
        for ean, records in self.spool:
            progress("Checking", done, self.spool.count)
            done += len(records)
            kept = [each for each in records if each.commodity == self.commodities[ean]]
            if len(kept) < len(records) and not self.layout.form.gas_also_in_kwh:
                detail = f"The file has electricity and gas; {ean} takes {self.commodities[ean]}."
                self.report.warn(0, "other_commodity", detail)
            if self.layout.has_registers:
                yield from placed(ean, kept, self.layout, self.report)
                continue
            channels = defaultdict(list)
            for interval in kept:
                channels[interval.direction].append(interval)
            for _, intervals in sorted(channels.items(), reverse=True):
                yield from RunMaker(self.layout, self.report, self.now).runs(ean, intervals)

    def _read_row(
        self,
        row: Row,
        read: Callable[[Row], Iterator[Interval] | Iterator[Registers]],
        years: dict[int, int],
    ) -> tuple[str, list[Interval | Registers]]:
        try:
            row.check_width()
            ean = self.ean or row.ean("ean")
            records: list[Interval | Registers] = [*read(row)]
            if self.ean and records and row.has("ean"):
                own = self._replaced_eans[records[0].commodity if ean == NOBODY else ""]
                own.update([row.text("ean")] if len(own) < 2 else [])
            for record in records[:1]:
                moment = record.moment if isinstance(record, Interval) else record.read_at
                if moment.year > self.now.year + 1:
                    raise InTheFuture(f"{moment} lies in the future.")
                years.setdefault(moment.year, row.number)
        except Refusal as refusal:
            self.report.reject(row.number, refusal)
            return "", []
        return ean, records

    def _check_whole(self, years: dict[int, int]) -> None:
        for own in self._replaced_eans.values():
            check_one_ean(own, self.ean)
        if years and max(years) - min(years) > METER_FILE_YEARS.most:
            first, last = min(years), max(years)
            raise SpanTooLong(
                f"{self.table.place(years[first])} is of {first} and row {years[last]} of {last}. "
                f"{METER_FILE_YEARS}"
            )
