"""Handing a file's readings to the store, a transaction's worth at a time."""

import pickle
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import datetime

from django.db import transaction

from apps.metering.files.report import Report
from apps.metering.files.staging import Progress
from apps.metering.operations import store_readings, store_register_readings
from apps.metering.schemas import Registers, Run, Source
from apps.metering.store.grid import QUARTER
from apps.metering.validation.screening import TooManyIntervals
from kestrel.core import limits

Batch = list[Run | Registers]

QUARTERS_PER_BATCH = 200_000
READINGS_PER_BATCH = 5_000


@contextmanager
def in_batches(
    readings: Iterable[Run | Registers],
    progress: Progress = lambda doing, done, total: None,
    limit: limits.Limit = limits.QUARTER_HOURS,
) -> Iterator[Iterator[Batch]]:
    """They wait on disk until all are counted, so a file past the limit stores nothing."""
    with tempfile.SpooledTemporaryFile(limits.MB) as file:
        count = 0
        for batch in _batches(readings, limit):
            pickle.dump(batch, file)
            count += 1
        file.seek(0)

        def loaded() -> Iterator[Batch]:
            for number in range(count):
                progress("Storing", number, count)
                yield pickle.load(file)

        yield loaded()


def store_batches(
    batches: Iterable[Batch],
    report: Report,
    *,
    source: Source,
    only_eans: Collection[str] | None,
    recorded_at: datetime,
    now: datetime,
    dry_run: bool = False,
) -> None:
    """A dry run undoes each batch at once, so it locks no meter for longer than an import does."""
    for batch in batches:
        batch = [replace(each, recorded_at=recorded_at) for each in batch]
        for reading in batch:
            report.note(reading)
        with transaction.atomic() if dry_run else nullcontext():
            if runs := [each for each in batch if isinstance(each, Run)]:
                report.add(store_readings(runs, now=now, source=source, only_eans=only_eans))
            if shown := [each for each in batch if isinstance(each, Registers)]:
                report.add(
                    store_register_readings(shown, now=now, source=source, only_eans=only_eans)
                )
            if dry_run:
                transaction.set_rollback(True)


def _batches(readings: Iterable[Run | Registers], limit: limits.Limit) -> Iterator[Batch]:
    most = min(QUARTERS_PER_BATCH, limits.INTERVALS.most)
    batch: Batch = []
    quarters = total = 0
    spans: dict[str, tuple[datetime, datetime]] = {}
    for reading in readings:
        size = _quarters(reading, spans)
        limit.check(total := total + size, TooManyIntervals)
        if batch and (quarters + size > most or len(batch) == READINGS_PER_BATCH):
            yield batch
            batch, quarters = [], 0
        batch.append(reading)
        quarters += size
    yield batch


def _quarters(reading: Run | Registers, spans: dict[str, tuple[datetime, datetime]]) -> int:
    """What storing it may write. A register reading fills what it adds to its meter's span."""
    if isinstance(reading, Run):
        return len(reading.values) * (reading.resolution // QUARTER)
    at = reading.read_at
    first, last = spans.get(reading.ean, (at, at))
    spans[reading.ean] = min(first, at), max(last, at)
    has_export = (reading.export_total, reading.export_normal) != (None, None)
    return max(first - at, at - last, QUARTER * 0) // QUARTER * (1 + has_export)
