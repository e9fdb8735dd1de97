from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

from hypothesis import example, given
from hypothesis import strategies as st

from kestrel.core.money import cents


@given(st.decimals(-(10**6), 10**6, places=4))
@example(Decimal("0.125"))
@example(Decimal("-0.125"))
def test_halves_round_away_from_zero(amount):
    assert cents(amount) == amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def test_a_tiny_refund_is_plain_zero():
    assert str(cents(Fraction(-1, 1000))) == "0.00"
