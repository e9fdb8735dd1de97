"""Reading intervals and market prices, and summing them per span."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime

import numpy as np
from django.utils import timezone
from msgspec import Struct, json
from numpy.typing import NDArray

from apps.billing.cycle.account import Measured
from apps.billing.market.queries import MarketPrices, gas_day_of, market_prices
from apps.billing.rating.sums import Span, Sums, sum_intervals
from apps.billing.rating.terms import CannotRate, checksum
from apps.billing.rating.windows import places_in
from apps.billing.sharing.pools import Pools
from apps.metering import queries as metering
from kestrel.core.periods import Period

# How many months of a connection are in memory at once: about 100 kB each.
MONTHS_PER_READ = 128


class MissingReadings(CannotRate):
    pass


class ReadingsUnderReview(CannotRate):
    pass


class CoarseReadings(CannotRate):
    pass


class MissingMarketPrices(CannotRate):
    pass


class Summed(Struct, frozen=True, gc=False):
    """Where there is a `gap`, the sums count it as zero, and must not be billed."""

    measured: Measured
    gap: CannotRate | None = None
    # Import and export per day; only where the intervals have just been read.
    daily: tuple[list[int], list[int]] | None = None
    # What else would hold it, once that gap is mended.
    other_gaps: Sequence[CannotRate] = ()

    @property
    def gaps(self) -> list[CannotRate]:
        return [self.gap, *self.other_gaps] if self.gap else []


class Market:
    """The market prices and the sharing groups' pools of these spans, read once."""

    def __init__(
        self, spans: Collection[Span], read: Callable[..., MarketPrices] = market_prices
    ) -> None:
        periods: dict[bool, list[Period]] = defaultdict(list)
        for span in spans:
            if span.dynamic:
                periods[span.gas].append(span.period)
        self._found = {gas: read(hull(each), gas=gas) for gas, each in periods.items()}
        self.pools = Pools(spans)
        self._methods: dict[Span, int] = {}

    def version_of(self, span: Span) -> int:
        return self._found[span.gas].version if span.dynamic else 0

    def prices(self, span: Span) -> NDArray[np.int64] | None:
        if not span.dynamic:
            return None
        found = self._found[span.gas]
        return found.values[columns(found.period, span.period)]

    def gap(self, span: Span) -> CannotRate | None:
        if span.dynamic:
            found = self._found[span.gas]
            if (missing := found.missing[columns(found.period, span.period)]).any():
                when = _gas_days(span, missing) if span.gas else _when(span, missing)
                return MissingMarketPrices(f"Market prices are missing for {when}.")
        return None

    def method(self, span: Span) -> int:
        """Changes whenever the same readings would give other sums."""
        if span not in self._methods:
            prices = self.prices(span)
            how = f"{span.off_peak_from} {span.floor} {bool(self.gap(span))}".encode()
            how += json.encode(span.windows) if span.windows else b""
            how += f"{span.pool} {self.pools.stamp(span)}".encode() if span.pool else b""
            self._methods[span] = checksum(how + (b"" if prices is None else prices.tobytes()))
        return self._methods[span]

    def sums(
        self,
        span: Span,
        imported: NDArray[np.integer],
        exported: NDArray[np.integer],
        eans: Sequence[str] = (),
    ) -> list[Sums]:
        """A span with a pool needs the EAN of each row, or one for all."""
        if not span.pool:
            return self._priced(span, imported, exported)
        taken, given = self.pools.divide(span, eans, imported, exported)
        left = self._priced(span, imported - taken, exported - given)
        shared = zip(left, taken.sum(axis=1).tolist(), given.sum(axis=1).tolist(), strict=True)
        return [each._replace(import_shared=i, export_shared=e) for each, i, e in shared]

    def _priced(
        self, span: Span, imported: NDArray[np.integer], exported: NDArray[np.integer]
    ) -> list[Sums]:
        mask = (
            metering.off_peak_mask(span.period, span.off_peak_from) if span.off_peak_from else None
        )
        prices = self.prices(span)
        windows = span.windows and (places_in(span.period, span.windows), len(span.windows))
        return sum_intervals(
            imported,
            exported,
            off_peak=mask,
            prices=prices,
            floor=span.floor,
            windows=windows or None,
        )


def measure(
    wanted: Collection[tuple[str, Span]], market: Market | None = None
) -> dict[tuple[str, Span], Summed]:
    """For each EAN and span, from the store."""
    market = market or Market({span for _, span in wanted})
    found = {}
    for window in _windows(wanted):
        # Only a window of a single month can have too many for one read.
        everyone = sorted({ean for group in window.values() for ean in group})
        for first in range(0, len(everyone), MONTHS_PER_READ):
            eans = everyone[first : first + MONTHS_PER_READ]
            usage = metering.read_usage(eans, hull([span.period for span in window]))
            for span, group in window.items():
                if rows := [row for row, ean in enumerate(eans) if ean in group]:
                    for row, summed in zip(rows, _summed(usage, rows, span, market), strict=True):
                        found[eans[row], span] = summed
    return found


def measure_within_days(
    ean: str, days: Mapping[Span, Sequence[int]], *, until: datetime
) -> dict[Period, tuple[list[Sums], list[CannotRate]]]:
    """For spans of one day, the sums of each of these numbers of its first quarter-hours.

    The last sums are those of the whole day. Nothing from `until` on counts, nor is it a gap.
    """
    if not days:
        return {}
    market, usage = Market(days), metering.read_usage([ean], hull([x.period for x in days]))
    end = (until - usage.period.starts_at) // metering.QUARTER
    found = {}
    for span, counts in days.items():
        day = columns(usage.period, span.period)
        taken = np.arange(day.stop - day.start) < np.array([*counts, end - day.start])[:, None]
        volumes = [series.values[:, day] * taken for series in (usage.imports, usage.exports)]
        gaps = _gaps(usage, [0], span, slice(day.start, min(day.stop, end)), market)
        found[span.period] = market.sums(span, volumes[0], volumes[1], [ean]), gaps.get(0, [])
    return found


def hull(periods: Collection[Period]) -> Period:
    return Period(min(each.start for each in periods), max(each.end for each in periods))


def columns(whole: Period, days: Period) -> slice:
    """Where these days lie among the intervals of the whole."""
    first, slots = metering.slots_of(whole).start, metering.slots_of(days)
    return slice(slots.start - first, slots.stop - first)


def _windows(wanted: Iterable[tuple[str, Span]]) -> Iterator[dict[Span, set[str]]]:
    """What to read together: a month of many connections, or many months of a few."""
    groups: dict[Span, set[str]] = defaultdict(set)
    for ean, span in wanted:
        groups[span].add(ean)
    months: dict[date, dict[Span, set[str]]] = defaultdict(dict)
    for span, group in groups.items():
        months[span.period.start.replace(day=1)][span] = group

    window: dict[Span, set[str]] = {}
    eans: set[str] = set()
    opened_on = date.min
    for month, spans in sorted(months.items()):
        theirs = set().union(*spans.values())
        if len(eans | theirs) * ((month - opened_on).days // 28 + 1) > MONTHS_PER_READ:
            if window:
                yield window
            window, eans, opened_on = {}, set(), month
        window |= spans
        eans |= theirs
    if window:
        yield window


def _summed(usage: metering.Usage, rows: list[int], span: Span, market: Market) -> Iterator[Summed]:
    slots = columns(usage.period, span.period)
    at, starts = _cells(usage, rows, slots), metering.day_offsets(span.period)[:-1]
    values, estimated, daily = [], [], []
    for series in (usage.imports, usage.exports):
        volumes = series.values[at]
        values.append(volumes)
        daily.append(np.add.reduceat(volumes, starts, axis=1, dtype=np.int64).tolist())
        guessed = series.qualities[at] == metering.Quality.ESTIMATED.value
        estimated.append((volumes * guessed).sum(axis=1).tolist() if guessed.any() else None)

    method, gaps = market.method(span), _gaps(usage, rows, span, slots, market)
    version = market.version_of(span)
    guesses = zip(*(each or [0] * len(rows) for each in estimated), strict=True)
    eans, pool = [usage.eans[row] for row in rows], market.pools.stamp(span)
    every = zip(rows, market.sums(span, values[0], values[1], eans), guesses, *daily, strict=True)
    for place, (row, sums, guess, imports, exports) in enumerate(every):
        versions = (usage.imports.versions[row], usage.exports.versions[row])
        measured = Measured(span.period, sums, guess, versions, version, method, pool)
        own = gaps.get(place, ())
        yield Summed(measured, own[0] if own else None, (imports, exports), own[1:])


def _gaps(
    usage: metering.Usage, rows: list[int], span: Span, slots: slice, market: Market
) -> dict[int, list[CannotRate]]:
    """All that keeps these intervals from being billed, by the place among `rows`."""
    at = _cells(usage, rows, slots)
    gaps: dict[int, list[CannotRate]] = defaultdict(list)
    for name, series in {"import": usage.imports, "export": usage.exports}.items():
        checks = [
            (MissingReadings, series.missing[at], "are missing"),
            (ReadingsUnderReview, series.held[at], "wait for staff to check them"),
        ]
        if span.needs_intervals:
            coarse = series.qualities[at] == metering.Quality.COARSE.value
            needs = "a dynamic price" if span.dynamic else "a window"
            checks.append((CoarseReadings, coarse, f"are coarser than the hour {needs} needs"))
        for refusal, mask, trouble in checks:
            for place in np.flatnonzero(mask.any(axis=1)).tolist():
                ean, when = usage.eans[rows[place]], _when(span, mask[place])
                gaps[place].append(refusal(f"The {name} readings of {ean} {trouble}: {when}."))
    for of_all in filter(
        None, [market.gap(span), market.pools.gap(span, slots.stop - slots.start)]
    ):
        for place in range(len(rows)):
            gaps[place].append(of_all)
    return gaps


def _cells(usage: metering.Usage, rows: list[int], slots: slice) -> tuple[list[int] | slice, slice]:
    # Taking all rows as a slice copies nothing.
    return rows if len(rows) < len(usage.eans) else slice(None), slots


def _gas_days(span: Span, mask: NDArray[np.bool_]) -> str:
    starts_at = span.period.starts_at
    days = {gas_day_of(starts_at + metering.QUARTER * int(n)) for n in np.flatnonzero(mask)}
    return f"{len(days)} gas days, from {min(days)}" if len(days) > 1 else f"gas day {min(days)}"


def _when(span: Span, mask: NDArray[np.bool_]) -> str:
    first = timezone.localtime(span.period.starts_at + metering.QUARTER * int(mask.argmax()))
    count = int(mask.sum())
    some = "1 quarter-hour" if count == 1 else f"{count} quarter-hours"
    return f"{some} of {span.period}, from {first:%Y-%m-%d %H:%M}"
