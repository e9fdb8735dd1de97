"""Handing a file's readings to the store, a transaction's worth at a time."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from django.conf import settings

from apps.metering.files.report import Report
from apps.metering.operations import store_readings, store_register_readings
from apps.metering.schemas import Registers, Run, Source
from apps.metering.store.grid import QUARTER

QUARTERS_PER_BATCH = 200_000
READINGS_PER_BATCH = 5_000


def store_in_batches(
    readings: Iterable[Run | Registers],
    report: Report,
    *,
    source: Source,
    only_eans: Collection[str] | None,
    recorded_at: datetime,
    now: datetime,
) -> None:
    for batch in _batches(replace(each, recorded_at=recorded_at) for each in readings):
        for reading in batch:
            report.note(reading)
        if runs := [each for each in batch if isinstance(each, Run)]:
            report.add(store_readings(runs, now=now, source=source, only_eans=only_eans))
        if shown := [each for each in batch if isinstance(each, Registers)]:
            report.add(store_register_readings(shown, now=now, source=source, only_eans=only_eans))


def _batches(readings: Iterable[Run | Registers]) -> Iterator[list[Run | Registers]]:
    most = min(QUARTERS_PER_BATCH, settings.KESTREL_MAX_INTERVALS)
    batch: list[Run | Registers] = []
    quarters = 0
    for reading in readings:
        size = _quarters(reading, batch[-1] if batch else reading)
        if batch and (quarters + size > most or len(batch) == READINGS_PER_BATCH):
            yield batch
            batch, quarters = [], 0
        batch.append(reading)
        quarters += size
    yield batch


def _quarters(reading: Run | Registers, previous: Run | Registers) -> int:
    """What storing it may write. A register reading fills the time since the one before."""
    if isinstance(reading, Run):
        return len(reading.values) * (reading.resolution // QUARTER)
    if isinstance(previous, Registers) and previous.ean == reading.ean:
        return abs(reading.read_at - previous.read_at) // QUARTER
    return 0
