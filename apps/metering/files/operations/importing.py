"""Importing a meter file or a capture of P1 telegrams."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime

from django.db import connection

from apps.contracts.models import Commodity
from apps.metering.files.batches import in_batches, store_batches
from apps.metering.files.layouts import LAYOUTS
from apps.metering.files.models import MeterFile
from apps.metering.files.report import SHEET, Report
from apps.metering.files.staging import NoEan, Progress, StagedTable, commodity_of
from apps.metering.files.telegrams import BadTelegram, is_capture, read_telegrams
from apps.metering.operations import lock_eans
from apps.metering.schemas import Registers, Run, Source
from apps.metering.store.channels import is_ean
from apps.metering.validation.screening import BadEan
from kestrel.access.auth import ForeignEan
from kestrel.core.limits import QUARTER_HOURS, TELEGRAM_LINES, Limit
from kestrel.core.refusals import Refusal
from kestrel.core.tables import read_tables
from kestrel.core.uploads import Upload, count_in


class NoReadings(Refusal):
    pass


def import_file(
    upload: Upload,
    *,
    ean: str = "",
    now: datetime,
    only_eans: Collection[str] | None = None,
    dry_run: bool = False,
    progress: Progress = lambda doing, done, total: None,
    limit: Limit = QUARTER_HOURS,
) -> Report:
    """Stores the good rows and reports the others. Outside a transaction, each batch commits.

    A file that was seen before is stored as of that time. So it never undoes a later correction,
    and it completes an import that was cut short.
    """
    _check_ean(ean, only_eans)
    with ExitStack() as spools:
        report, tables = Report(), []
        readings: Iterator[Run | Registers]
        if is_capture(upload):
            source, commodities = Source.TELEGRAM, _telegram_eans(ean)
            readings = _telegram_readings(upload, commodities, report)
        else:
            for layout, table in read_tables(upload, LAYOUTS):
                report.layout, report.place = layout.name, table.place
                report.sheets.append(table.place)
                tables.append(StagedTable(layout, table, ean, report, now))
                spools.enter_context(closing(tables[-1].spool))
                tables[-1].read(progress)
            source = Source.FILE
            commodities = {k: v for table in tables for k, v in table.commodities.items()}
            readings = _table_readings(tables, report, progress)
        if not commodities and not report.rejections:
            raise NoReadings("The file has no readings below its header.")
        batches = spools.enter_context(in_batches(readings, progress, limit))
        if connection.in_atomic_block and not dry_run:  # every batch's locks are held until the end
            lock_eans({k: v for k, v in commodities.items() if not only_eans or k in only_eans})

        record, first_seen_at = _record(upload, commodities, report, now)
        if not dry_run:
            record.save()
        store_batches(
            batches,
            report,
            source=source,
            only_eans=only_eans,
            recorded_at=first_seen_at or now,
            now=now,
            dry_run=dry_run,
        )
    if first_seen_at:
        report.count_ignored_as_duplicates()
    if not dry_run:
        MeterFile.objects.filter(pk=record.pk).update(**report.summary)
    return report


def import_telegrams(
    upload: Upload,
    *,
    ean: str,
    gas_ean: str = "",
    now: datetime,
    only_eans: Collection[str] | None = None,
) -> Report:
    """Keeps no record of the upload itself, since a meter may send one every second."""
    _check_ean(ean, only_eans)
    _check_ean(gas_ean, only_eans)
    commodities = _telegram_eans(ean) | ({gas_ean: Commodity.GAS} if gas_ean else {})
    report = Report()
    with in_batches(_telegram_readings(upload, commodities, report)) as batches:
        store_batches(
            batches, report, source=Source.TELEGRAM, only_eans=only_eans, recorded_at=now, now=now
        )
    return report


def _check_ean(ean: str, only_eans: Collection[str] | None) -> None:
    if ean and not is_ean(ean):
        raise BadEan(f"An EAN has 18 digits, unlike {ean[:40]!r}.")
    if ean and only_eans is not None and ean not in only_eans:
        raise ForeignEan(f"This token may not upload for {ean}.")


def _table_readings(
    tables: list[StagedTable], report: Report, progress: Progress
) -> Iterator[Run | Registers]:
    for sheet, table in enumerate(tables):
        report.place = report.sheets[sheet]
        for each in table.readings(progress):
            yield replace(each, index=each.index + sheet * SHEET) if sheet else each


def _telegram_eans(ean: str) -> dict[str, str]:
    if not ean:
        raise NoEan("A telegram has no EAN in it. Give the EAN of its connection.")
    return {ean: commodity_of(ean)}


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


def _record(
    upload: Upload, eans: Collection[str], report: Report, now: datetime
) -> tuple[MeterFile, datetime | None]:
    """A record to save, and when this file was first imported for the same EAN."""
    same = {"sha256": upload.sha256(), "ean": next(iter(eans)) if len(eans) == 1 else ""}
    earlier = MeterFile.objects.filter(**same).exclude(imported_at=None).order_by("imported_at")
    first_seen_at = earlier.values_list("imported_at", flat=True).first()
    record = MeterFile(
        **same, name=upload.name, uploaded_at=now, imported_at=now, layout=report.layout
    )
    return record, first_seen_at
