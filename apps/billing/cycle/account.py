"""A contract as billing sees it: its terms, and how far each of its years has been charged."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from itertools import count
from uuid import UUID

from msgspec import Struct, field

from apps.billing.rating.lines import Line
from apps.billing.rating.sums import Sums
from apps.billing.rating.terms import Terms, version_of
from kestrel.core.periods import Period, add_months

_calendar_months = lru_cache(maxsize=4096)(Period.months)


class Measured(Struct, frozen=True, array_like=True, gc=False):
    """The sums of a span, and the versions that they were made from."""

    period: Period
    sums: Sums
    # Import, then export.
    estimated: tuple[int, int]
    versions: tuple[int, int]
    market_version: int
    # A checksum of how the span was summed: its off-peak hours, windows, market prices and floor.
    method: int
    # The stamp of the sharing group's pool, if it had a share in one.
    pool: int = 0


class Instalments(Struct, frozen=True, gc=False):
    """One invoiced instalment, or all those that came with a contract that was taken over."""

    period: Period
    count: int
    vat_rate: Decimal
    vat: Decimal
    # Supply, grid and taxes, without VAT.
    nets: tuple[Decimal, Decimal, Decimal]

    @property
    def total(self) -> Decimal:
        return sum(self.nets, self.vat)


class Year(Struct, kw_only=True, omit_defaults=True):
    """Where a settlement year stands."""

    starts_on: date
    # In order. There is more than one only where a credit note has freed days in between.
    billed: list[Period] = []
    # The sum of the year's invoices, and of `uninvoiced`.
    charged: list[Line] = []
    # Counted as charged without an invoice: what was taken over, and what staff have waived.
    uninvoiced: list[Line] = field(default_factory=list, name="excused")
    # `charged` is the rating of these sums on this version of the terms; 0 when that is not known.
    measured: list[Measured] = []
    terms_version: int = 0
    undeducted: list[Instalments] = []
    instalments_until: date | None = None
    has_proposed: bool = False
    # The end of the contract for which a final invoice stands.
    closed_on: date | None = None
    # Set on the first year of a contract that was taken over. What was charged up to that day is
    # worked out as soon as it can be rated.
    taken_over_on: date | None = None
    awaits_opening: bool = False
    # Without VAT; they are on no invoice of Kestrel's until a settlement deducts them.
    instalments_taken_over: Decimal = Decimal(0)

    @property
    def billed_until(self) -> date:
        return self.billed[-1].end if self.billed else self.starts_on

    @property
    def freed(self) -> list[Period]:
        """The days before `billed_until` that are not billed."""
        edges = [self.starts_on, *(day for each in self.billed for day in (each.start, each.end))]
        gaps = zip(edges[::2], edges[1::2], strict=False)
        return [Period(start, end) for start, end in gaps if start < end]

    def charge(self, lines: list[Line], measured: list[Measured], terms: Terms) -> None:
        self.charged, self.measured, self.terms_version = lines, measured, version_of(terms)

    def bill(self, periods: Iterable[Period]) -> None:
        merged: list[Period] = []
        for period in sorted([*self.billed, *periods]):
            if merged and merged[-1].end == period.start:
                period = Period(merged.pop().start, period.end)
            merged.append(period)
        self.billed = merged

    def free(self, days: Period) -> None:
        pieces = [piece for each in self.billed for piece in each.cut_at([days.start, days.end])]
        self.billed = [piece for piece in pieces if piece.start not in days]


class Closing(Struct, frozen=True, kw_only=True):
    """How the contract's last invoice is to be made."""

    # A change of product closes the year with a settlement; the customer stays.
    is_final: bool = True
    # None where the ending has had its one invoice, which was then credited.
    ending_id: UUID | None = None
    extra_lines: tuple[Line, ...] = ()


class ContractAccount(Struct, kw_only=True):
    starts_on: date
    ends_on: date | None
    terms: Terms
    # After the last of `switches`, the days on which it turns from yearly to monthly or back.
    monthly: bool
    switches: Sequence[date] = ()
    instalment: Decimal | None = None
    instalment_chosen_on: date | None = None
    # A year's import and export, as far as the grid operator has stated them.
    expected: Sums = Sums()
    # None while the last invoice is for someone else to ask for, as during a move.
    closing: Closing | None = Closing()
    years: dict[date, Year] = {}

    def year(self, starts_on: date) -> Year:
        if starts_on not in self.years:
            self.years[starts_on] = Year(starts_on=starts_on)
        return self.years[starts_on]

    def year_periods(self, until: date) -> Iterator[Period]:
        """Whole years that start on or before `until`, from the first that Kestrel bills."""
        taken_over = [year.starts_on for year in self.years.values() if year.taken_over_on]
        first = max(taken_over, default=self.starts_on)
        for number in count():
            period = _months(self.starts_on, 12 * number, 12)
            if period.start > until:
                return
            if period.start >= first:
                yield period

    def year_of(self, day: date) -> Period:
        *_, last = self.year_periods(max(day, self.starts_on))
        return last

    def is_monthly_on(self, day: date) -> bool:
        return self.monthly != bool(self.switches and sum(x > day for x in self.switches) % 2)

    def settlements_of(self, days: Period) -> Sequence[Period]:
        """How days of one settlement year are invoiced: by month, and the yearly ones at once."""
        return [
            piece
            for run in (days.cut_at(self.switches) if self.switches else [days])
            for piece in (_calendar_months(run) if self.is_monthly_on(run.start) else [run])
        ]

    def instalment_months(self, year: Year, period: Period) -> list[Period]:
        """Those still to be invoiced. None runs before the product's first price."""
        priced_from = self.terms.prices[0].starts_on
        first = max(year.billed_until, year.instalments_until or date.min, priced_from)
        end = self.ends_on or date.max
        months = [month for month in self.months_of(period) if first <= month.start < end]
        return [month for month in months if not self.is_monthly_on(month.start)]

    def months_of(self, year: Period) -> list[Period]:
        """The contract's own months: a start on the 31st gives each month's last day."""
        first = 12 * (year.start.year - self.starts_on.year)
        return [_months(self.starts_on, first + number, 1) for number in range(12)]


@lru_cache(maxsize=2**16)
def _months(starts_on: date, skipped: int, length: int) -> Period:
    return Period(add_months(starts_on, skipped), add_months(starts_on, skipped + length))
