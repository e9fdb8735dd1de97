"""Rating what contracts were supplied with, month by month, and valuing it at market prices.

No invoice is read. A month earns what it adds to its settlement year, on the readings and prices
that are known now, so it is the same before and after a correction or a credit note is issued.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache

from msgspec.structs import replace

from apps.billing.cycle.account import ContractAccount, Year
from apps.billing.cycle.estimates import estimate
from apps.billing.queries.accounts import accounts_of, sums_of
from apps.billing.queries.measuring import Summed
from apps.billing.rating.lines import ZERO, Line, net_of
from apps.billing.rating.parts import spans_of
from apps.billing.rating.pricings import VALUE_IN_EUROS
from apps.billing.rating.sums import Span
from apps.billing.rating.terms import CannotRate, Terms
from apps.billing.rating.usage import MILLI
from apps.billing.reports.books import REVENUE
from apps.billing.reports.figures import Delivered, Figures, Gap, ProductFigures
from apps.contracts.models import Contract
from apps.metering.queries import readings_kept_from
from kestrel.core.periods import Period

# These hold an invoice, and change none of the figures.
HARMLESS = ("no_grid_fee", "parked_event")
DROPPED = "The readings have been dropped, so they cannot be valued at market prices."

Lacks = dict[str, str]
_filled_in = lru_cache(maxsize=1024)(Terms.for_estimates)


def add_deliveries(found: Delivered, contracts: Sequence[Contract], period: Period) -> None:
    accounts = accounts_of(contracts)
    spans = {pk: _spans(account, period) for pk, account in accounts.items()}
    sums, kept_from = sums_of(contracts, accounts, spans), readings_kept_from()
    for contract in contracts:
        product = found.setdefault(contract.product_id, ProductFigures())
        own = _months(accounts[contract.pk], period, sums.get(contract.pk, {}), product)
        lacking: dict[date, Lacks] = {}
        for month, lacks in own:
            lacking[month] = lacks | lacking.get(month, {})
            if month < kept_from:
                lacking[month][Gap.MARKET_PRICES] = DROPPED
        for month, lacks in lacking.items():
            product.months.setdefault(month, Figures()).note(contract.pk, lacks.items())
        ever = {code: "" for lacks in lacking.values() for code in lacks}
        product.whole.note(contract.pk, ever.items())


def _years(account: ContractAccount, period: Period) -> Iterator[tuple[Year, Period]]:
    """Each settlement year that Kestrel bills, with those of its days that count."""
    for whole in account.year_periods(period.last_day):
        year = account.years.get(whole.start) or Year(starts_on=whole.start)
        days = period.within(year.taken_over_on or whole.start, whole.end)
        if days := days and days.within(days.start, account.ends_on):
            yield year, days


def _spans(account: ContractAccount, period: Period) -> list[Span]:
    """From the start of each year. The days that count are valued, whatever their pricing."""
    try:
        return [
            span
            for year, days in _years(account, period)
            for span in _valued(account.terms, year.starts_on, days)
        ]
    except CannotRate:
        # There is not one price or tax row to go by, which rating will say.
        return []


@lru_cache(maxsize=4096)
def _valued(terms: Terms, year_starts_on: date, days: Period) -> Sequence[Span]:
    spans = spans_of(_filled_in(terms), Period(year_starts_on, days.end), (days.start,))
    return [replace(x, dynamic=True, gas=terms.gas) if x.period.start in days else x for x in spans]


def _months(
    account: ContractAccount, period: Period, sums: Mapping[Period, Summed], product: ProductFigures
) -> Iterator[tuple[date, Lacks]]:
    """Adds to the product's figures, and yields what each month of each year lacks."""

    def month_of(days: Period) -> date:
        return max(days.start.replace(day=1), period.start)

    kept_from = next(filter(None, (year.taken_over_on for year in account.years.values())), None)
    if kept_from and (elsewhere := period.within(account.starts_on, kept_from)):
        for month in elsewhere.months():
            yield month_of(month), {Gap.BEFORE_TAKEOVER: ""}
    for year, days in _years(account, period):
        own = {span: x for span, x in sums.items() if year.starts_on <= span.start < days.end}
        earlier = [x for span, x in own.items() if span.start < days.start]
        nets = any(x.measured.sums.exported for x in own.values()) and _gaps(earlier)
        before, _ = _earned(account.terms, year, days.start, own)
        for month in days.months():
            figures = product.months.setdefault(month_of(month), Figures())
            measured = [x for span, x in own.items() if span.start in month]
            after, lacks = _earned(account.terms, year, month.end, own)
            figures.revenue += after - before
            _add_energy(figures, account.terms, measured)
            before, lacks = after, lacks | _gaps(measured)
            if nets:
                lacks[Gap.EARLIER] = ""
            if any(any(x.measured.estimated) for x in measured):
                lacks[Gap.ESTIMATED] = ""
            yield month_of(month), lacks


def _earned(
    terms: Terms, year: Year, until: date, sums: Mapping[Period, Summed]
) -> tuple[Decimal, Lacks]:
    """By the year up to that day. What staff have waived comes off at its last billed day."""
    if until == year.starts_on:
        return ZERO, {}
    usage = {span: x.measured.sums for span, x in sums.items()}
    try:
        rating, caveats = estimate(terms, Period(year.starts_on, until), usage)
    except CannotRate as lack:
        return ZERO, {lack.code: str(lack)}
    waived = year.uninvoiced if until >= year.billed_until and not year.taken_over_on else []
    lacks = {each.code: each.detail for each in caveats if each.code not in HARMLESS}
    return _revenue(rating.lines) - _revenue(waived), lacks


def _revenue(lines: Iterable[Line]) -> Decimal:
    return net_of(line for line in lines if line.role in REVENUE)


def _add_energy(figures: Figures, terms: Terms, measured: Iterable[Summed]) -> None:
    """What a sharing group's members give each other is in the volumes, and is not bought."""
    for each in measured:
        sums, factor = each.measured.sums, terms.factor_on(each.measured.period.start)
        imported, exported = sums.metered
        figures.imported += imported * MILLI * factor
        figures.exported += exported * MILLI
        figures.market_value += (sums.import_value * factor - sums.export_value) * VALUE_IN_EUROS


def _gaps(measured: Iterable[Summed]) -> Lacks:
    gaps = [gap for each in measured for gap in each.gaps if gap.code not in HARMLESS]
    return {gap.code: str(gap) for gap in reversed(gaps)}
