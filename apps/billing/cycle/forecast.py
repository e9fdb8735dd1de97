"""What days to come will cost, judged by the same months of the past."""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from itertools import cycle

import numpy as np

from apps.billing.rating.lines import Rating
from apps.billing.rating.parts import spans_of
from apps.billing.rating.rate import rate
from apps.billing.rating.sums import PLAIN_SUMS, PRICE_SCALE, Span, Sums, added
from apps.billing.rating.terms import Membership, Terms
from apps.billing.rating.windows import places_in
from apps.contracts.models import Commodity
from apps.metering.queries import Direction, shape_of, slots_of
from kestrel.core.periods import Period

# Rough shares of a household's year per month, for the months that have no history.
HOUSEHOLD = (10, 9, 9, 8, 7, 7, 7, 7, 8, 9, 9, 10)
HEATING = (18, 16, 13, 7, 4, 2, 2, 2, 3, 6, 11, 16)
SUNSHINE = (2, 4, 8, 12, 14, 15, 14, 12, 9, 6, 3, 1)

# For a connection of which nothing is known; in litres and Wh a year, and euros per kWh and m³.
TYPICAL_GAS = 1_000_000
TYPICAL_ELECTRICITY = 2_500_000
TYPICAL_MARKET_PRICE = PRICE_SCALE // 10
TYPICAL_GAS_PRICE = PRICE_SCALE * 35 // 100

IS_EXPORT = [name.startswith(("export", "floored")) for name in PLAIN_SUMS]


class Forecast:
    """`history` has the sums of past days, in pieces that each lie within a month."""

    def __init__(
        self, terms: Terms, history: Iterable[tuple[Period, Sums]], expected: Sums
    ) -> None:
        self.terms = terms.for_estimates()
        self._shapes = [SUNSHINE if is_export else self._use for is_export in IS_EXPORT]
        self._known: dict[int, tuple[Fraction, Sums]] = {}
        for days, sums in history:
            covered, before = self._known.get(days.start.month, (Fraction(), Sums()))
            self._known[days.start.month] = (covered + _of_month(days), added([before, sums]))
        self._year = self._whole_year(expected)

    def usage(self, period: Period) -> dict[Period, Sums]:
        return {span.period: self._sums(span) for span in spans_of(self.terms, period)}

    def rating(self, period: Period) -> Rating:
        return rate(self.terms, period, self.usage(period))

    @property
    def _use(self) -> tuple[int, ...]:
        return HEATING if self.terms.gas else HOUSEHOLD

    def _whole_year(self, expected: Sums) -> Sums:
        """Less than a month says too little about a year, unless nothing else is known."""
        months = sum(covered for covered, _ in self._known.values())
        if not months or (months < 1 and expected.imported):
            use = expected.imported or (TYPICAL_GAS if self.terms.gas else TYPICAL_ELECTRICITY)
            export = expected.exported
            price = TYPICAL_GAS_PRICE if self.terms.gas else TYPICAL_MARKET_PRICE
            return Sums(use, export, use // 2, export * 2 // 7, use * price, export * price)
        so_far = added(sums for _, sums in self._known.values())
        seen = {
            shape: sum(covered * shape[month - 1] for month, (covered, _) in self._known.items())
            for shape in set(self._shapes)
        }
        pairs = zip(so_far[:-1], self._shapes, strict=True)
        return _plain(_times(value, Fraction(100, seen[shape])) for value, shape in pairs)

    def _sums(self, span: Span) -> Sums:
        month, share = span.period.start.month, _of_month(span.period)
        if month in self._known:
            covered, past = self._known[month]
            share /= covered
            sums = _plain(_times(value, share) for value in past[:-1])
            sums = sums._replace(windows=tuple(_times(value, share) for value in past.windows))
        else:
            pairs = zip(self._year[:-1], self._shapes, strict=True)
            sums = _plain(_times(value * shape[month - 1], share) // 100 for value, shape in pairs)
        sums = as_expected(sums, self.terms.sharing_on(span.period.start))
        if len(sums.windows) != 2 * len(span.windows):
            volumes = [sums.imported, sums.exported] * len(span.windows)
            sums = sums._replace(windows=tuple(map(_times, volumes, _typical_shares(span))))
        return sums if span.floor else sums._replace(floored=0, floored_value=0)


def as_expected(sums: Sums, member: Membership | None) -> Sums:
    """Sums of days without sharing as they would be with it, and the other way round."""
    if bool(member) == bool(sums.import_shared or sums.export_shared):
        return sums
    imported, exported = sums.metered
    taken, given = (
        (int(imported * member.takes), int(exported * member.gives)) if member else (0, 0)
    )
    left = imported - taken, exported - given
    factors = Fraction(left[0], sums.imported or 1), Fraction(left[1], sums.exported or 1)
    plain = [_times(x, factors[side]) for x, side in zip(sums[:-1], IS_EXPORT, strict=True)]
    scaled = Sums._make([*plain, tuple(map(_times, sums.windows, cycle(factors)))])
    return scaled._replace(
        imported=left[0], exported=left[1], import_shared=taken, export_shared=given
    )


@lru_cache(maxsize=1024)
def _typical_shares(span: Span) -> list[Fraction]:
    """What falls in each window, of a plain home's import and of its export."""
    if not span.windows:
        return []
    slots, places = np.array(slots_of(span.period)), places_in(span.period, span.windows)
    sides = []
    for direction in (Direction.IMPORT, Direction.EXPORT):
        weights = shape_of(Commodity.ELECTRICITY, direction)(slots)
        sums = np.bincount(places, weights * 10**6, len(span.windows) + 1).astype(int).tolist()
        sides.append([Fraction(each, sum(sums)) for each in sums[:-1]])
    return [share for pair in zip(*sides, strict=True) for share in pair]


def _plain(values: Iterable[int]) -> Sums:
    """Without windows."""
    return Sums._make([*values, ()])


def _of_month(days: Period) -> Fraction:
    return Fraction(days.days, Period.month_of(days.start).days)


def _times(value: int, share: Fraction) -> int:
    return value * share.numerator // share.denominator
