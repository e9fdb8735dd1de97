"""The estimator's error on a stored year, beside that of a flat average. It changes nothing.

Every stretch of the year is blanked out in turn. The flat average is that of the quarter-hours
within the same four weeks on either side that the estimator sees.
"""

import argparse
from datetime import date
from itertools import pairwise

import numpy as np

from apps.metering import queries
from apps.metering.estimation.gaps import HISTORY
from apps.metering.estimation.method import estimate
from apps.metering.models import Point
from kestrel.core.periods import Period

GAP_DAYS = (1, 7)


def errors(ean: str, year: int, direction: str, gap_days: int) -> dict[str, tuple[float, float]]:
    """Per method: the absolute error by quarter-hour and by gap, as shares of what was used."""
    period = Period.year_of(date(year, 1, 1))
    usage = queries.read_usage([ean], period)
    series = usage.imports if direction == "import" else usage.exports
    shape = queries.shape_of(Point.objects.get(ean=ean).commodity, queries.Direction(direction))
    values, measured = series.values[0], series.qualities[0] > queries.Quality.ESTIMATED
    slots, bounds = np.asarray(queries.slots_of(period)), queries.day_offsets(period)[::gap_days]

    used, wrong = 0, {"estimator": np.zeros(2), "flat average": np.zeros(2)}
    for start, end in pairwise(bounds):
        if not measured[start:end].all():
            continue
        seen = slice(max(start - HISTORY, 0), end + HISTORY)
        gap = (slots[seen] >= slots[start]) & (slots[seen] <= slots[end - 1])
        known, truth = measured[seen] & ~gap, values[start:end]
        guesses = {
            "estimator": estimate(slots[seen], values[seen], known, gap, shape=shape, per_year=0),
            "flat average": values[seen][known].mean(),
        }
        used += int(truth.sum())
        for method, guess in guesses.items():
            wrong[method] += np.abs(guess - truth).sum(), abs((guess - truth).sum())
    return {method: (each[0] / used, each[1] / used) for method, each in wrong.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ean")
    parser.add_argument("year", type=int)
    parser.add_argument("--direction", choices=["import", "export"], default="import")
    asked = parser.parse_args()
    print(f"{'gap':>7} {'method':>13} {'per quarter':>12} {'per gap':>8}")
    for gap_days in GAP_DAYS:
        for method, (quarter, gap) in errors(
            asked.ean, asked.year, asked.direction, gap_days
        ).items():
            print(f"{gap_days:>2} days {method:>13} {quarter:>12.1%} {gap:>8.1%}")


if __name__ == "__main__":
    main()
