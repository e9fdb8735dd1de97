"""Puts runs on the 15-minute grid: finer ones are summed, coarser ones spread to the Wh."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

import numpy as np
from django.utils import timezone

from apps.metering.estimation import shapes
from apps.metering.schemas import MISSING, Run
from apps.metering.store import codes, grid
from apps.metering.store.channels import channel_of
from apps.metering.store.grid import QUARTER, Integers
from apps.metering.store.packing import CODE, LARGEST_VALUE, IntervalData
from kestrel.core.periods import DAY


@dataclass(frozen=True, slots=True)
class Incoming:
    """The intervals of many runs, without their gaps."""

    channels: Integers
    slots: Integers
    data: IntervalData


def start_of_interval(run: Run, number: int) -> datetime:
    if run.resolution % DAY:
        return grid.start_of(grid.slot_of(run.starts_at)) + run.resolution * number
    return (
        timezone.localtime(run.starts_at, timezone.get_default_timezone()) + run.resolution * number
    )


def on_grid(runs: Sequence[Run], *, source: codes.Source, now: datetime) -> Incoming:
    quarters = [_quarters(run) for run in runs]
    lengths = np.array([len(each) for each in quarters], np.int64)
    values = np.concatenate([*quarters, np.zeros(0, np.int64)])
    present = values != MISSING if (values == MISSING).any() else slice(None)

    def per_interval(per_run: list[int]) -> Integers:
        repeated: Integers = np.repeat(np.array(per_run, np.int64), lengths)[present]
        return repeated

    starts = np.array([run.starts_at.timestamp() for run in runs], np.int64) // QUARTER.seconds
    stamp = codes.stamp_for(now, source)
    return Incoming(
        channels=per_interval([channel_of(run.ean, run.direction) for run in runs]),
        slots=grid.ranges(starts, lengths)[present],
        data=IntervalData(
            values[present],
            per_interval([_code(run.resolution, run.estimated) for run in runs]).astype(CODE),
            per_interval(
                [
                    codes.stamp_for(run.recorded_at, source) if run.recorded_at else stamp
                    for run in runs
                ]
            ),
        ),
    )


@lru_cache
def _code(resolution: timedelta, estimated: bool) -> int:
    return codes.ESTIMATED if estimated else codes.code_for(resolution // QUARTER)


def _quarters(run: Run) -> Integers:
    if run.resolution == QUARTER:
        return run.values
    if run.resolution < QUARTER:
        parts = run.values.reshape(-1, QUARTER // run.resolution)
        sums = np.minimum(parts.sum(axis=1), LARGEST_VALUE)
        return np.where((parts == MISSING).any(axis=1), MISSING, sums)
    if run.resolution < DAY:
        width = run.resolution // QUARTER
        totals = run.values.astype(np.int64)[:, np.newaxis]
        flat = np.diff(totals * np.arange(width + 1) // width, axis=1)
        return np.where(totals == MISSING, MISSING, flat).ravel()
    return _shaped(run)


def _shaped(run: Run) -> Integers:
    shape = shapes.shape_of(run.commodity, run.direction)
    present = np.flatnonzero(run.values != MISSING).tolist()
    first = grid.slot_of(run.starts_at)
    end = grid.slot_of(start_of_interval(run, present[-1] + 1)) if present else first
    quarters, weights = np.full(end - first, MISSING), shape(np.arange(first, end))
    for number in present:
        own = slice(
            *(grid.slot_of(start_of_interval(run, n)) - first for n in (number, number + 1))
        )
        quarters[own] = shapes.apportion(int(run.values[number]), weights[own])
    return quarters
