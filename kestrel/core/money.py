"""Rounding exact amounts, once."""

from decimal import Decimal
from fractions import Fraction


def rounded(exact: Fraction | Decimal | int, places: int) -> Decimal:
    """Halves go away from zero, and the result is never a negative zero."""
    numerator, denominator = exact.as_integer_ratio()
    units = (2 * abs(numerator) * 10**places + denominator) // (2 * denominator)
    return Decimal(units if numerator > 0 else -units).scaleb(-places)


def cents(exact: Fraction | Decimal | int) -> Decimal:
    return rounded(exact, 2)
