"""Cutting a period wherever something changes."""

from datetime import date, time
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from msgspec import Struct

from apps.billing.rating.lines import Line, LineKind
from apps.billing.rating.terms import CannotRate, Price, Tax, Terms, in_force
from kestrel.core.money import cents, rounded
from kestrel.core.periods import Period


class NoPrice(CannotRate):
    pass


class NoTaxRow(CannotRate):
    pass


class NoGridFee(CannotRate):
    pass


class Part(Struct, frozen=True):
    """Days of one calendar year with one price, one grid fee and one tax row."""

    period: Period
    price: Price
    tax: Tax
    # The lines that do not depend on usage.
    fixed: tuple[Line, ...]
    # Each band's limit, scaled to the whole period that this is a part of.
    limits: tuple[Fraction, ...]


class Span(Struct, frozen=True, cache_hash=True):
    """Days within one part and one month, with all that decides how their intervals are summed."""

    period: Period
    # Where the product has two rates.
    off_peak_from: time | None
    dynamic: bool
    # Of a dynamic product: export earns at least this share of the market price plus this markup.
    floor: tuple[Decimal, Decimal] | None


@lru_cache(maxsize=4096)
def parts_of(terms: Terms, period: Period) -> tuple[Part, ...]:
    new_years = [date(year + 1, 1, 1) for year in range(period.start.year, period.end.year)]
    changes = [
        row.starts_on for rows in (terms.prices, terms.taxes, terms.grid_fees or ()) for row in rows
    ]
    pieces = period.cut_at(new_years + changes)
    years = sum(map(_year_share, pieces), Fraction())
    return tuple(_part(terms, piece, years) for piece in pieces)


@lru_cache(maxsize=4096)
def spans_of(terms: Terms, period: Period, cuts: tuple[date, ...] = ()) -> tuple[Span, ...]:
    """`cuts` are further days up to which the period is to be rated."""
    days = [*cuts, *(factor.starts_on for factor in terms.gas_factors)]
    dynamic = terms.pricing == "dynamic"
    off_peak_from = terms.off_peak_from if terms.pricing == "dual" else None
    return tuple(
        Span(piece, off_peak_from, dynamic, _floor(part) if dynamic else None)
        for part in parts_of(terms, period)
        for month in part.period.months()
        for piece in month.cut_at(days)
    )


def _floor(part: Part) -> tuple[Decimal, Decimal] | None:
    share = part.tax.feed_in_minimum
    return (share, part.price.rates[0]) if share else None


def _year_share(days: Period) -> Fraction:
    return Fraction(days.days, Period.year_of(days.start).days)


def _part(terms: Terms, days: Period, years: Fraction) -> Part:
    if (price := in_force(terms.prices, days.start)) is None:
        raise NoPrice(f"The product has no price for {days.start}.")
    if (tax := in_force(terms.taxes, days.start)) is None:
        raise NoTaxRow(f"There is no tax row for {days.start}.")

    per_day = {LineKind.STANDING_CHARGE: Fraction(price.per_day)}
    if terms.grid_fees != ():
        if (fee := in_force(terms.grid_fees or (), days.start)) is None:
            raise NoGridFee(
                f"The connection has no grid fee for {days.start}. Give it its own gridFees"
                " (an empty list for none), or add a fee for its grid operator and capacity."
            )
        per_day[LineKind.GRID_FEE] = Fraction(fee.value)
    if terms.residential and not terms.gas:
        year = Period.year_of(days.start)
        per_day[LineKind.TAX_REDUCTION] = -Fraction(tax.reduction_per_year) / year.days

    count = rounded(days.days, 3)
    fixed = [
        Line(kind, days.start, days.end, count, cents(each * days.days), tax.vat, rounded(each, 6))
        for kind, each in per_day.items()
    ]
    limits = [band.up_to * years for band in tax.bands]
    return Part(days, price, tax, tuple(fixed), tuple(limits))
