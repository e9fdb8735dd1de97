"""How a gap is estimated. No database here."""

import numpy as np

from apps.metering.estimation.shapes import Shape, Weights, steps_of
from apps.metering.registers.off_peak import days_off
from apps.metering.store import grid
from apps.metering.store.grid import USUAL_DAY, Integers, Mask

LONGEST_INTERPOLATED = 2 * grid.SLOTS_PER_HOUR
# What another weekday counts for, beside the same one; less if only one of the two is a day off.
OTHER_WEEKDAY, UNLIKE_DAY = 0.25, 0.1
A_YEAR = np.arange(round(365.25 * USUAL_DAY)) + 30 * 365 * USUAL_DAY


def estimate(
    slots: Integers, values: Integers, known: Mask, gaps: Mask, *, shape: Shape, per_year: int
) -> Integers:
    """A value for each gap, from the `known` values among these ascending slots.

    A short gap is interpolated, a longer one comes from like days, and where they say nothing
    about its time of day, from the yearly use.
    """
    wanted, measured, amounts = slots[gaps], slots[known], values[known].astype(np.float64)
    guesses = np.full(len(wanted), np.nan)
    if len(measured):
        guesses = _from_like_days(wanted, measured, amounts, shape)
        bounds = np.concatenate([[-np.inf], measured, [np.inf]])
        after = bounds.searchsorted(wanted)
        short = bounds[after] - bounds[after - 1] <= LONGEST_INTERPOLATED + 1
        guesses[short] = np.interp(wanted[short], measured, amounts)
    if (unknown := np.isnan(guesses)).any():
        guesses[unknown] = shape(wanted[unknown]) * per_year / shape(A_YEAR).sum()
    return steps_of(np.cumsum(guesses))


def _from_like_days(
    wanted: Integers, measured: Integers, amounts: Weights, shape: Shape
) -> Weights:
    """The same time on other days, weighted by how near and alike they are, season aside."""
    sources, source_rows = np.unique(grid.days_of(measured), return_inverse=True)
    targets, target_rows = np.unique(grid.days_of(wanted), return_inverse=True)
    sums, counts = np.zeros((2, len(sources), USUAL_DAY))
    cells = source_rows, grid.clock_of(measured)
    np.add.at(sums, cells, amounts)
    np.add.at(counts, cells, _season(sources, shape)[source_rows])

    apart = np.abs(targets[:, np.newaxis] - sources)
    unlike = days_off()[targets, np.newaxis] != days_off()[sources]
    weights = (
        np.select([unlike, apart % 7 > 0], [UNLIKE_DAY, OTHER_WEEKDAY], 1) / (3 + apart) ** 1.5
    )
    with np.errstate(invalid="ignore"):
        levels = (weights @ sums) / (weights @ counts)
    guesses: Weights = levels[target_rows, grid.clock_of(wanted)]
    return guesses * _season(targets, shape)[target_rows]


def _season(days: Integers, shape: Shape) -> Weights:
    hours = grid.day_starts()[days, np.newaxis] + np.arange(0, USUAL_DAY, grid.SLOTS_PER_HOUR)
    season: Weights = shape(hours.ravel()).reshape(hours.shape).sum(axis=1)
    return season
