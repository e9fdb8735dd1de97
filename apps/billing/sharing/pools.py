"""Each month of a group is divided once, and again only when something that it came from changes.

A stamp sums that up: who took part on which days, with what share, and the versions of their
readings. Checking it reads no readings, and an upload does nothing for it. This is a cache that is
filled where it is read, so a dry run or a page may add to it.
"""

import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
from django.utils import timezone
from msgspec import json
from numpy.typing import NDArray

from apps.billing.booked import BOOKING, Months, booked_versions
from apps.billing.cycle.account import Measured
from apps.billing.models import TaxRow
from apps.billing.models.statement import Basis
from apps.billing.rating.sums import Span
from apps.billing.rating.terms import CannotRate, checksum, in_force
from apps.billing.sharing import queries
from apps.billing.sharing.division import WHOLE, Division, Integers, divide
from apps.billing.sharing.models import InvoicedPool, StoredPool
from apps.billing.sharing.queries import Seat
from apps.metering import queries as metering
from apps.metering.events import ReadingReceived
from kestrel.core.periods import DAY, Period, midnight
from kestrel.events.queries import waiting_events

# How many days of a member are in memory at once: about 6 kB each.
DAYS_PER_READ = 10_000
# Pages may show a group of more members than this as it was divided so long ago.
LARGE_GROUP = 100
RECENT = timedelta(minutes=30)

Key = tuple[str, date]  # a group, and the first day of a month

_recent_will_do: ContextVar[bool] = ContextVar("recent_will_do", default=False)


class GroupLacksReadings(CannotRate):
    """Members get to read it, so it says neither whose readings nor which."""


@contextmanager
def recent_pools() -> Iterator[None]:
    """For pages. Some meter of a large group has always just sent, and dividing takes a while."""
    token = _recent_will_do.set(True)
    try:
        yield
    finally:
        _recent_will_do.reset(token)


class Pools:
    """Those that these spans have a share in. Without any, nothing is read."""

    def __init__(self, spans: Collection[Span]) -> None:
        keys = {_key(span) for span in spans if span.pool}
        self._stored = current(keys) if keys else {}
        self._unpacked: dict[Key, Integers] = {}

    def stamp(self, span: Span) -> int:
        return self._stored[_key(span)].stamp if span.pool else 0

    def divide(
        self, span: Span, eans: Sequence[str], imported: Integers, exported: Integers
    ) -> tuple[Integers, Integers]:
        """What each row takes and gives."""
        assert span.pool
        return _parts(self._of(span), eans, span.pool[1], imported, exported)

    def gap(self, span: Span, quarters: int) -> CannotRate | None:
        """Among the span's first quarter-hours."""
        if not (span.pool and self._of(span)[-1, : max(quarters, 0)].any()):
            return None
        return GroupLacksReadings(
            f"The sharing group {span.pool[0]} waits for quarter-hour readings of {span.period}."
        )

    def _of(self, span: Span) -> Integers:
        if (key := _key(span)) not in self._unpacked:
            self._unpacked[key] = _unpack(self._stored[key])
        return self._unpacked[key][:, _columns(span.period)]


def keep_for(bases: Iterable[Basis]) -> None:
    """The pools that these invoices are explained from."""
    used = {
        (member.group, each.pool)
        for basis in bases
        if basis.sharing
        for each in basis.measured
        if each.pool and (member := in_force(basis.sharing, each.period.start))
    }
    InvoicedPool.objects.bulk_create(InvoicedPool(group=pk, stamp=stamp) for pk, stamp in used)


def as_invoiced(
    basis: Basis, span: Measured, ean: str, imported: Integers, exported: Integers
) -> tuple[list[int], list[int]]:
    """What an invoice's connection took and gave in each quarter-hour of one of its spans."""
    days = span.period
    if not (span.pool and (member := in_force(basis.sharing, days.start))):
        return [0] * len(imported), [0] * len(exported)
    stored = StoredPool.objects.filter(group=member.group, month=days.start.replace(day=1))
    table = _unpack(stored.filter(stamp=span.pool).earliest("pk"))[:, _columns(days)]
    taken, given = _parts(table, [ean], member.share, imported[np.newaxis], exported[np.newaxis])
    return taken[0].tolist(), given[0].tolist()


def lacking(group: str) -> list[StoredPool]:
    """The months that were short of readings when they were last divided, and still are."""
    latest = StoredPool.objects.filter(group=group).order_by("month", "-pk").distinct("month")
    keys = {(group, month) for month, eans in latest.values_list("month", "lacking") if eans}
    return [pool for _, pool in sorted(current(keys).items()) if pool.lacking] if keys else []


def current(keys: Collection[Key]) -> dict[Key, StoredPool]:
    """In a fixed number of statements, but for the months that have to be divided again."""
    seats, taxes = queries.seats({group for group, _ in keys}), list(TaxRow.objects.all())
    versions = _versions({seat.ean for each in seats.values() for seat in each})
    since, exact = timezone.now() - RECENT, {}
    recent: dict[Key, int] = {}
    rows = StoredPool.objects.filter(group__in=seats, month__in={month for _, month in keys})
    for row in rows.order_by("-pk").only("group", "month", "stamp", "made_at"):
        exact[row.group, row.month, row.stamp] = row.pk
        if row.made_at > since and _recent_will_do.get() and len(seats[row.group]) > LARGE_GROUP:
            recent.setdefault((row.group, row.month), row.pk)

    chosen = []
    for group, first in sorted(keys):
        month, number = Period.month_of(first), 12 * first.year + first.month
        seated = _seated(seats[group], month, taxes)
        read_at = [_as_read(versions.get(int(seat.ean), {}), number) for seat in seated]
        stamp = checksum(json.encode([seated, read_at])) or 1
        pk = exact.get((group, first, stamp)) or recent.get((group, first))
        chosen.append(pk or _store(group, month, stamp, seated).pk)
    return {(row.group, row.month): row for row in StoredPool.objects.filter(pk__in=chosen)}


def _versions(eans: Collection[str]) -> Mapping[int, Months]:
    """As they will be booked, so that a stamp never depends on how far behind the booking is."""
    # In this order: an event that is handled in between is then seen twice, rather than never.
    waiting = waiting_events(BOOKING, eans)
    booked = booked_versions(list(eans))
    for event in waiting:
        assert isinstance(event, ReadingReceived)
        months, number = (
            booked.setdefault(int(event.ean), {}),
            12 * event.day.year + event.day.month,
        )
        pair, side = [*months.get(number, (0, 0))], event.direction == metering.Direction.EXPORT
        pair[side] = max(pair[side], event.version)
        months[number] = pair[0], pair[1]
    return booked


def _as_read(months: Months, number: int) -> tuple[tuple[int, int] | None, bool]:
    """A month without export is a gap once the meter has exported in an earlier one."""
    own = months.get(number)
    is_silent = not (own and own[1])
    return own, is_silent and any(each[1] for at, each in months.items() if at < number)


def _seated(seats: Sequence[Seat], month: Period, taxes: Sequence[TaxRow]) -> list[Seat]:
    """Cut to the month, and to the days on which they are not netted."""
    pieces = month.cut_at(tax.starts_on for tax in taxes)
    unnetted = [x for x in pieces if not ((tax := in_force(taxes, x.start)) and tax.netting)]
    return [
        Seat(seat.ean, start, end, seat.share, seat.capacity)
        for seat in seats
        for days in (unnetted if seat.may_net else [month])
        if (start := max(seat.starts_on, days.start)) < (end := min(seat.ends_on, days.end))
    ]


def _store(group: str, month: Period, stamp: int, seats: Sequence[Seat]) -> StoredPool:
    eans = sorted({seat.ean for seat in seats})
    row_of = {ean: row for row, ean in enumerate(eans)}
    shares = np.full((len(eans), month.days), -1)
    for seat in seats:
        days = slice((seat.starts_on - month.start).days, (seat.ends_on - month.start).days)
        shares[row_of[seat.ean], days] = seat.share

    step = max(DAYS_PER_READ // (len(eans) or 1), 1)
    today_from = midnight(timezone.localdate())
    tables, lacking = [], np.zeros(len(eans), np.bool_)
    for first in range(0, month.days, step):
        period = Period(
            month.start + DAY * first, month.start + DAY * min(first + step, month.days)
        )
        lengths = np.diff(metering.day_offsets(period))
        own = shares[:, first : first + step].repeat(lengths, axis=1)
        usage, takes_part = metering.read_usage(eans, period), own >= 0
        imported, exported = (x.values * takes_part for x in (usage.imports, usage.exports))
        short = (
            _falls_short(usage.imports, period) | _falls_short(usage.exports, period)
        ) & takes_part
        past = max(metering.slot_of(today_from) - metering.slots_of(period).start, 0)
        lacking |= short[:, :past].any(axis=1)
        division = divide(_numbers(eans), own.clip(0), imported, exported)
        tables.append(np.array([*division, short.any(axis=0)], "<i8"))
    return StoredPool.objects.create(
        group=group,
        month=month.start,
        stamp=stamp,
        made_at=timezone.now(),
        content=zlib.compress(np.hstack(tables).tobytes(), 1),
        lacking=[eans[row] for row in np.flatnonzero(lacking)],
    )


def _falls_short(series: metering.Series, period: Period) -> NDArray[np.bool_]:
    """An hour that is spread between measured quarters will do; a day of such hours will not."""
    short = series.missing | series.held | series.coarse
    if (spread := series.qualities == metering.Quality.SPREAD.value).any():
        offsets = metering.day_offsets(period)
        finest = np.maximum.reduceat(series.qualities, offsets[:-1], axis=1)
        short |= spread & (finest < metering.Quality.MEASURED.value).repeat(
            np.diff(offsets), axis=1
        )
    return short


def _parts(
    table: Integers, eans: Sequence[str], share: Decimal, imported: Integers, exported: Integers
) -> tuple[Integers, Integers]:
    return Division(*table[:-1]).of(_numbers(eans), int(share * WHOLE), imported, exported)


def _unpack(stored: StoredPool) -> Integers:
    """The rows of a `Division`, and lastly whether any member's reading falls short."""
    return np.frombuffer(zlib.decompress(stored.content), "<i8").reshape(
        len(Division._fields) + 1, -1
    )


def _numbers(eans: Sequence[str]) -> Integers:
    return np.array(list(map(int, eans)), np.int64)


def _key(span: Span) -> Key:
    assert span.pool
    return span.pool[0], span.period.start.replace(day=1)


def _columns(days: Period) -> slice:
    first, slots = metering.slots_of(Period.month_of(days.start)).start, metering.slots_of(days)
    return slice(slots.start - first, slots.stop - first)
