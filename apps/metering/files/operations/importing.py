"""Importing a meter file, a capture of P1 telegrams or a P4 result."""

from collections.abc import Collection, Iterable
from datetime import datetime

from django.db import connection

from apps.metering.files.batches import Batch, in_batches, store_batches
from apps.metering.files.contents import (
    Contents,
    NoReadings,
    contents_of,
    of_p4_result,
    of_telegrams,
)
from apps.metering.files.layouts import layout_named
from apps.metering.files.models import MeterFile, SavedLayout
from apps.metering.files.report import Report
from apps.metering.files.staging import Progress
from apps.metering.operations import lock_eans
from apps.metering.p4.answers import note_answers
from apps.metering.p4.readings import ResultReader
from apps.metering.store.channels import is_ean
from apps.metering.validation.screening import EARLIEST, BadEan
from kestrel.access.auth import ForeignEan
from kestrel.core.limits import QUARTER_HOURS, Limit
from kestrel.core.uploads import Upload

__all__ = ["NoReadings", "import_file", "import_p4_result", "import_telegrams"]


def import_file(
    upload: Upload,
    *,
    ean: str = "",
    now: datetime,
    only_eans: Collection[str] | None = None,
    dry_run: bool = False,
    progress: Progress = lambda doing, done, total: None,
    limit: Limit = QUARTER_HOURS,
    layout: str = "",
) -> Report:
    """Stores the good rows and reports the others. Outside a transaction, each batch commits.

    A file that was seen before is stored as of that time. So it never undoes a later correction,
    and it completes an import that was cut short.
    """
    check_ean(ean, only_eans)
    report, chosen = Report(), layout_named(layout) if layout else None
    with (
        contents_of(upload, report, ean=ean, now=now, layout=chosen, progress=progress) as contents,
        in_batches(contents.readings, progress, limit) as batches,
    ):
        record, first_seen_at = _record(upload, contents.commodities, report, now)
        if not dry_run:
            record.save()
        _store(contents, batches, report, first_seen_at or now, now, only_eans, dry_run)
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
    check_ean(ean, only_eans)
    check_ean(gas_ean, only_eans)
    report = Report()
    contents = of_telegrams(upload, report, ean=ean, gas_ean=gas_ean)
    with in_batches(contents.readings) as batches:
        _store(contents, batches, report, now, now, only_eans)
    return report


def import_p4_result(upload: Upload, *, collected_at: datetime, now: datetime) -> Report:
    """One that Kestrel fetched, and keeps itself. Its intervals need the customer's consent."""
    report = Report()
    contents = of_p4_result(upload, ResultReader(report, needs_consent=True))
    with in_batches(contents.readings) as batches:
        _store(contents, batches, report, collected_at, now)
    return report


def _store(
    contents: Contents,
    batches: Iterable[Batch],
    report: Report,
    recorded_at: datetime,
    now: datetime,
    only_eans: Collection[str] | None = None,
    dry_run: bool = False,
) -> None:
    def is_allowed(ean: str) -> bool:
        return only_eans is None or ean in only_eans

    if connection.in_atomic_block and not dry_run:  # every batch's locks are held until the end
        lock_eans({ean: each for ean, each in contents.commodities.items() if is_allowed(ean)})
    store_batches(
        batches,
        report,
        source=contents.source,
        only_eans=only_eans,
        recorded_at=recorded_at,
        now=now,
        dry_run=dry_run,
    )
    if contents.answers and not dry_run:
        for notice in report.outcome.rejected:  # also those that the store refused
            if (answer := contents.answers.get(notice.index)) and not answer.rejection:
                answer.rejection = notice.detail.partition(": ")[2]
        note_answers([x for x in contents.answers.values() if is_allowed(x.ean)], now=now)


def check_ean(ean: str, only_eans: Collection[str] | None = None) -> None:
    if ean and not is_ean(ean):
        raise BadEan(f"An EAN has 18 digits, unlike {ean[:40]!r}.")
    if ean and only_eans is not None and ean not in only_eans:
        raise ForeignEan(f"This token may not upload for {ean}.")


def _record(
    upload: Upload, eans: Collection[str], report: Report, now: datetime
) -> tuple[MeterFile, datetime | None]:
    """A record to save, and when this file was first imported for the same EAN, and read alike."""
    changed = SavedLayout.objects.filter(name=report.layout).values_list("changed_at", flat=True)
    since = changed.first() or EARLIEST  # read in another way, it is another file
    same = {"sha256": upload.sha256(), "ean": next(iter(eans)) if len(eans) == 1 else ""}
    earlier = (
        MeterFile.objects.filter(**same, layout=report.layout, uploaded_at__gte=since)
        .exclude(imported_at=None)
        .order_by("imported_at")
    )
    first_seen_at = earlier.values_list("imported_at", flat=True).first()
    record = MeterFile(
        **same, name=upload.name, uploaded_at=now, imported_at=now, layout=report.layout
    )
    return record, first_seen_at
