"""The readings in a file of any kind. Nothing is stored here."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime

from apps.contracts.models import Commodity
from apps.metering.files.layouts import MeterLayout, choose_layout, known_layouts
from apps.metering.files.report import SHEET, Report
from apps.metering.files.staging import NoEan, Progress, StagedTable, commodity_of
from apps.metering.files.telegrams import BadTelegram, is_capture, read_telegrams
from apps.metering.p4.readings import Answer, ResultReader
from apps.metering.schemas import Registers, Run, Source
from kestrel.core.limits import TELEGRAM_LINES
from kestrel.core.refusals import Refusal
from kestrel.core.tables import read_tables
from kestrel.core.uploads import Upload, count_in
from kestrel.core.xml import is_xml


class NoReadings(Refusal):
    pass


@dataclass(frozen=True)
class Contents:
    """The two mappings are complete once the readings have been gone through."""

    readings: Iterator[Run | Registers]
    commodities: Mapping[str, str]  # of each EAN
    source: Source = Source.FILE
    answers: Mapping[int, Answer] = field(default_factory=dict)  # to questions put to the hub


@contextmanager
def contents_of(
    upload: Upload,
    report: Report,
    *,
    ean: str,
    now: datetime,
    layout: MeterLayout | None = None,
    progress: Progress = lambda doing, done, total: None,
) -> Iterator[Contents]:
    """`ean` supplies or replaces the file's own. What is wrong with a part goes in the report."""
    if is_xml(upload):
        yield of_p4_result(upload, ResultReader(report, ean=ean))
        return
    if is_capture(upload):
        yield of_telegrams(upload, report, ean=ean)
        return
    with ExitStack() as spools:
        tables, layouts = [], [layout] if layout else known_layouts()
        for found, table in read_tables(upload, layouts, choose=choose_layout):
            report.layout, report.place = found.name, table.place
            report.sheets.append(table.place)
            tables.append(StagedTable(found, table, ean, report, now))
            spools.enter_context(closing(tables[-1].spool))
            tables[-1].read(progress)
        commodities = {k: v for table in tables for k, v in table.commodities.items()}
        if not commodities and not report.rejections:
            raise NoReadings("The file has no readings below its header.")
        yield Contents(_table_readings(tables, report, progress), commodities)


def of_p4_result(upload: Upload, reader: ResultReader) -> Contents:
    return Contents(reader.readings(upload), reader.commodities, answers=reader.answers)


def of_telegrams(upload: Upload, report: Report, *, ean: str, gas_ean: str = "") -> Contents:
    if not ean:
        raise NoEan("A telegram has no EAN in it. Give the EAN of its connection.")
    commodities = {ean: commodity_of(ean)} | ({gas_ean: Commodity.GAS} if gas_ean else {})
    return Contents(_telegram_readings(upload, commodities, report), commodities, Source.TELEGRAM)


def _table_readings(
    tables: list[StagedTable], report: Report, progress: Progress
) -> Iterator[Run | Registers]:
    for sheet, table in enumerate(tables):
        report.place = report.sheets[sheet]
        for each in table.readings(progress):
            yield replace(each, index=each.index + sheet * SHEET) if sheet else each


def _telegram_readings(
    upload: Upload, commodities: Mapping[str, str], report: Report
) -> Iterator[Registers]:
    TELEGRAM_LINES.check(max(count_in(upload.rewound(), b"\n", b"\r")))
    report.layout, report.place = "P1 telegrams", "Telegram {}".format
    eans = {commodity: ean for ean, commodity in commodities.items()}
    found = set()
    for reading in read_telegrams(upload, report):
        found.add(reading.commodity)
        if reading.commodity in eans:
            yield replace(reading, ean=eans[reading.commodity])
    if found and Commodity.GAS in eans.keys() - found:
        detail = f"No telegram has a gas reading for {eans[Commodity.GAS]}."
        if len(eans) == 1:
            raise BadTelegram(detail)
        report.warn(0, "no_gas", detail)
