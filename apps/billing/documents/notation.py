"""Amounts, numbers and dates as the active language writes them."""

from datetime import date
from decimal import Decimal

from django.utils.formats import date_format, number_format
from django.utils.translation import get_language


def number(value: Decimal | int, places: int | None = None) -> str:
    return number_format(value, places, force_grouping=True)


def euros(amount: Decimal, places: int = 2) -> str:
    return f"{'-' if amount < 0 else ''}€\N{NO-BREAK SPACE}{number(abs(amount), places)}"


def unit_price(price: Decimal) -> str:
    """With five decimals, or all six where the last one counts."""
    return euros(price, 5 if price == round(price, 5) else 6)


def percent(rate: Decimal) -> str:
    return f"{number(Decimal(f'{(rate * 100).normalize():f}'))}%"


def long_date(day: date) -> str:
    return date_format(day, "j F Y")


def short_date(day: date) -> str:
    return f"{day.day} {short_month(day)} {day.year}"


def short_month(day: date) -> str:
    return date_format(day, "b" if get_language() == "nl" else "M")
