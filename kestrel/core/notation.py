"""Numbers, amounts and dates as the active language writes them.

What differs between languages comes from Django's formats or from the message catalogue.
"""

import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import overload

import stdnum.iban
from django.utils import timezone
from django.utils.formats import date_format, number_format
from django.utils.translation import get_language, pgettext
from django.utils.translation import gettext as _

from kestrel.core.money import rounded
from kestrel.core.periods import Period

# Standing alone, so not as a part of an id, a file's name or a quoted value.
ISO_DAY = re.compile(r"(?<![^\s(])\d{4}-\d\d-\d\d(?=[.,:;)]*(\s|$))")
# What comes before the dash: the 6 of a mobile, or an area code of two digits or else three.
DUTCH_PHONE = re.compile(r"^\+31(6|1[035]|2[0346]|3[03568]|4[0356]|5[0358]|7\d|8[578]|\d{3})")


def number(value: Decimal | int, places: int = 0) -> str:
    return number_format(rounded(value, places), places, force_grouping=True)


def exact(value: Decimal) -> str:
    """With the decimals that count, and no more."""
    return number(value, max(0, -int(value.normalize().as_tuple().exponent)))


def euros(value: Decimal | int, places: int = 2) -> str:
    sign = "\N{MINUS SIGN}" if rounded(value, places) < 0 else ""
    return _("%(sign)s€%(amount)s") % {"sign": sign, "amount": number(abs(Decimal(value)), places)}


def unit_price(price: Decimal) -> str:
    """With five decimals, or six where the sixth counts."""
    return euros(price, 5 if rounded(price, 6) == rounded(price, 5) else 6)


def percent(rate: Decimal) -> str:
    """0.21 is 21%."""
    return f"{exact(rate * 100)}%".replace("-", "\N{MINUS SIGN}")


@overload
def in_units(thousandths: int) -> Decimal: ...
@overload
def in_units(thousandths: None) -> None: ...
def in_units(thousandths: int | None) -> Decimal | None:
    """The store counts in Wh and litres; people read kWh and m³."""
    return None if thousandths is None else Decimal(thousandths).scaleb(-3)


def quantity(value: Decimal | int, unit: str, places: int = 3) -> str:
    return f"{number(value, places)} {unit}".strip()


def volume(thousandths: int, unit: str) -> str:
    """Wh or litres, written as kWh or m³."""
    return quantity(in_units(thousandths), unit)


def whole_volume(thousandths: int, unit: str) -> str:
    """For a forecast, whose decimals would mean nothing."""
    return quantity(in_units(thousandths), unit, 0)


def day(on: date, pattern: str = "") -> str:
    """In full, or by a pattern of Django's `date` filter."""
    return _day_in(get_language(), on, pattern)


@lru_cache(maxsize=4096)  # the invoices of a run, and the bars of a chart, have the same days
def _day_in(language: str | None, on: date, pattern: str) -> str:
    short_month = pgettext("date format of a short month: M for Jan, b for jan", "M")
    return date_format(on, (pattern or pgettext("date format", "j F Y")).replace("M", short_month))


def short_day(on: date) -> str:
    return day(on, pgettext("date format", "j M Y"))


def spelt_out(message: object) -> str:
    """A refusal has ISO dates, which the API and the commands keep. A page writes them out."""

    def written(found: re.Match[str]) -> str:
        with suppress(ValueError):
            return day(date.fromisoformat(found[0]))
        return found[0]

    return ISO_DAY.sub(written, str(message))


def days(period: Period) -> str:
    """As briefly as it can be said, and with its last day: people do not read half-open periods."""
    if period.days == 1:
        return day(period.start)
    if period == Period.month_of(period.start):
        return day(period.start, pgettext("date format", "F Y"))
    if (period.start.month, period.start.day) == (period.end.month, period.end.day) == (1, 1):
        return " \N{EN DASH} ".join(map(str, sorted({period.start.year, period.last_day.year})))
    if period.start.year == period.last_day.year:
        first = day(period.start, pgettext("date format", "j M"))
    else:
        first = short_day(period.start)
    return f"{first} \N{EN DASH} {short_day(period.last_day)}"


def first_to_last(period: Period, *, short: bool = False) -> str:
    """Both days written out, as an invoice states them."""
    first, last = map(short_day if short else day, (period.start, period.last_day))
    return _("%(first)s to %(last)s") % {"first": first, "last": last}


def moment(at: datetime, *, today: date | None = None) -> str:
    """The time on the clock, with the date when that is not today."""
    local = timezone.localtime(at)
    if local.date() == today:
        return f"{local:%H:%M}"
    return _("%(time)s on %(day)s") % {"time": f"{local:%H:%M}", "day": day(local.date())}


def short_moment(at: datetime) -> str:
    local = timezone.localtime(at)
    return f"{short_day(local.date())} {local:%H:%M}"


def clock_span(start: datetime, end: datetime) -> str:
    """On the day when an hour comes twice, with the name of the time zone."""
    start, end = timezone.localtime(start), timezone.localtime(end)
    is_repeated = start.utcoffset() != start.replace(fold=1 - start.fold).utcoffset()
    zone = f" {start.tzname()}" if is_repeated else ""
    return f"{start:%H:%M}\N{EN DASH}{end:%H:%M}{zone}"


def iban(account: str) -> str:
    return str(stdnum.iban.format(account))


def phone(number: str) -> str:
    """A Dutch number as dialled here: +31201234567 is 020-1234567. Others stay as they are."""
    return DUTCH_PHONE.sub(r"0\1-", number)
