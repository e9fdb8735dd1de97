"""Paying in advance: how an instalment is split, deducted and proposed."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from math import ceil

from django.conf import settings

from apps.billing.cycle.account import ContractAccount, Instalments
from apps.billing.cycle.forecast import Forecast
from apps.billing.rating.kinds import INSTALMENTS, Group
from apps.billing.rating.lines import ZERO, Line, Rating, Vat, net_of
from apps.billing.rating.parts import parts_of
from kestrel.core.money import cents, rounded
from kestrel.core.periods import Period

# So that someone who is advised next to nothing can still put something by.
ALWAYS_ALLOWED_UP_TO = 50


def forecast_of(account: ContractAccount, year: Period) -> Rating:
    """The last year that was settled, or else the expected use, at this year's prices and taxes."""
    earlier = [each for start, each in sorted(account.years.items()) if start < year.start]
    past = next((each.measured for each in reversed(earlier) if each.measured), [])
    history = [(each.period, each.sums) for each in past]
    return Forecast(account.terms, history, account.expected).rating(year)


def proposed(forecast: Rating) -> Decimal:
    return cents(max(ceil(Fraction(forecast.total) / 12), 0))


def limits(advised: Decimal) -> tuple[int, int]:
    """The least and the most that a customer may choose, in whole euros."""
    least = advised * settings.KESTREL_INSTALMENT_MIN_PERCENT / 100
    most = advised * settings.KESTREL_INSTALMENT_MAX_PERCENT / 100
    return ceil(least), max(int(most), ALWAYS_ALLOWED_UP_TO)


def split(
    account: ContractAccount, amount: Decimal, period: Period, forecast: Rating, count: int = 1
) -> Instalments:
    """A group that the forecast has below zero gets no share; supply gets what rounding leaves."""
    vat_rate = parts_of(account.terms.for_estimates(), Period.day(period.start))[0].tax.vat
    net = cents(Fraction(amount) / Fraction(1 + vat_rate))
    weights = [
        Fraction(max(net_of(line for line in forecast.lines if line.group == group), ZERO))
        for group in Group
    ]
    _, grid, taxes = (cents(Fraction(net) * each / (sum(weights) or 1)) for each in weights)
    return Instalments(period, count, vat_rate, amount - net, (net - grid - taxes, grid, taxes))


def lines_of(instalments: Sequence[Instalments]) -> list[Line]:
    """One line per group and VAT rate, however many instalments there are."""
    lines = []
    for vat_rate in sorted({each.vat_rate for each in instalments}):
        same = [each for each in instalments if each.vat_rate == vat_rate]
        start, end = min(each.period.start for each in same), max(each.period.end for each in same)
        count = rounded(sum(each.count for each in same), 3)
        for place, kind in enumerate(INSTALMENTS):
            if amount := sum((each.nets[place] for each in same), ZERO):
                lines.append(Line(kind, start, end, count, amount, vat_rate))
    return lines


def vat_of(instalments: Sequence[Instalments]) -> list[Vat]:
    return [Vat(each.vat_rate, each.total - each.vat, each.vat) for each in instalments]
