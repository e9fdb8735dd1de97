"""Cutting a period wherever something changes."""

from datetime import date
from fractions import Fraction
from functools import lru_cache

from msgspec.structs import replace

from apps.billing.rating.charges import daily_charges
from apps.billing.rating.extras import extras_from
from apps.billing.rating.pricings import pricing_of
from apps.billing.rating.sums import Span
from apps.billing.rating.terms import CannotRate, Terms, in_force
from apps.billing.rating.usage import Part
from kestrel.core.periods import Period


class NoPrice(CannotRate):
    pass


class NoTaxRow(CannotRate):
    pass


class NoGridFee(CannotRate):
    pass


@lru_cache(maxsize=4096)
def parts_of(terms: Terms, period: Period) -> tuple[Part, ...]:
    new_years = [date(year + 1, 1, 1) for year in range(period.start.year, period.end.year)]
    series = (terms.prices, terms.taxes, terms.grid_fees or (), terms.sharing)
    changes = [row.starts_on for rows in series for row in rows]
    changes += [day for extra in terms.extras for day in extra.days]
    pieces = period.cut_at(new_years + changes)
    years = sum(map(_year_share, pieces), Fraction())
    return tuple(_part(terms, piece, years) for piece in pieces)


@lru_cache(maxsize=4096)
def spans_of(terms: Terms, period: Period, cuts: tuple[date, ...] = ()) -> tuple[Span, ...]:
    """`cuts` are further days up to which the period is to be rated."""
    days = [*cuts, *(factor.starts_on for factor in terms.gas_factors)]
    return tuple(
        _span(part, piece)
        for part in parts_of(terms, period)
        for month in part.period.months()
        for piece in month.cut_at(days)
    )


def _span(part: Part, days: Period) -> Span:
    span, member = pricing_of(part.terms).span(part, days), part.terms.sharing_on(days.start)
    return replace(span, pool=(member.group, member.share)) if member else span


def _year_share(days: Period) -> Fraction:
    return Fraction(days.days, Period.year_of(days.start).days)


def _part(terms: Terms, days: Period, years: Fraction) -> Part:
    if (price := in_force(terms.prices, days.start)) is None:
        raise NoPrice(f"The product has no price for {days.start}.")
    if (tax := in_force(terms.taxes, days.start)) is None:
        raise NoTaxRow(f"There is no tax row for {days.start}.")
    fee = in_force(terms.grid_fees or (), days.start)
    if fee is None and terms.grid_fees != ():
        raise NoGridFee(
            f"The connection has no grid fee for {days.start}. Give it fees of its own (or none,"
            " on purpose), or add a fee for its grid operator and capacity."
        )
    limits = tuple(band.up_to * years for band in tax.bands)
    part = Part(terms, days, price, tax, fee.value if fee else None, limits)
    per_day = {charge: charge.price(part) for charge in daily_charges()}
    fixed = [charge.line(part, each) for charge, each in per_day.items() if each is not None]
    return replace(part, fixed=tuple(fixed), extras=tuple(extras_from(terms.extras, days.start)))
