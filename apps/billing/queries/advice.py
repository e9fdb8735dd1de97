"""Whether the instalments will cover the settlement year."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction
from math import ceil

from apps.billing.cycle import instalments
from apps.billing.cycle.account import ContractAccount
from apps.billing.cycle.estimates import Caveat, estimate
from apps.billing.cycle.forecast import Forecast
from apps.billing.queries.accounts import accounts_of
from apps.billing.queries.measuring import measure
from apps.billing.rating.lines import ZERO, Rating, difference
from apps.billing.rating.parts import spans_of
from apps.billing.rating.sums import Sums
from apps.contracts.models import Contract
from apps.metering.queries import Direction, extents
from kestrel.core.money import cents
from kestrel.core.periods import Period, add_months


@dataclass(frozen=True, kw_only=True)
class Advice:
    """Amounts include VAT."""

    year: Period
    # What the settlement will charge before instalments: usage so far, and a forecast of the rest.
    expected_cost: Decimal
    invoiced: Decimal
    instalment: Decimal
    # The days on which the year's other instalments will be invoiced.
    to_come: list[date]
    # What the prices, fees and taxes lack. Missing readings are forecast, and are no caveat.
    caveats: Sequence[Caveat] = ()

    @property
    def expected_settlement(self) -> Decimal:
        """With the present instalment. Positive when the customer will have to pay extra."""
        return self.expected_cost - self.invoiced - self.instalment * len(self.to_come)

    @property
    def limits(self) -> tuple[int, int]:
        """What a customer may choose. A step towards the advice is always allowed."""
        least, most = instalments.limits(self.advised)
        return min(least, ceil(self.instalment or least)), max(most, int(self.instalment))

    @property
    def advised(self) -> Decimal:
        """In whole euros. With no instalment left to come, a twelfth of the year."""
        if not self.to_come:
            return cents(max(ceil(Fraction(self.expected_cost) / 12), 0))
        left = Fraction(self.expected_cost - self.invoiced)
        return cents(max(ceil(left / len(self.to_come)), 0))


def instalment_advice(contract: Contract, *, today: date) -> Advice | None:
    """None for a contract that has only monthly invoices to come, or has ended."""
    if (yearly := contract.yearly_days_from(today)) is None:
        return None
    account, (since, until) = accounts_of([contract])[contract.pk], yearly
    whole = account.year_of(max(today, since))
    period = Period(whole.start, min(whole.end, until))
    year = account.year(period.start)
    to_come = [month.start for month in account.instalment_months(year, whole)]
    terms, account.terms = account.terms, account.terms.for_estimates()

    known_until = _known_until(contract, today)
    history = own_history(contract, account, known_until, period.start)
    forecast = Forecast(account.terms, history.items(), account.expected)
    usage = {
        days: history.get(days, sums)
        for piece in period.cut_at([known_until, since])
        for days, sums in forecast.usage(piece).items()
    }
    rating, caveats = estimate(terms, period, usage)
    charged = year.charged
    if year.billed_until < since:  # Monthly invoices will charge the days before.
        before = {days: sums for days, sums in usage.items() if days.start < since}
        charged = estimate(terms, Period(period.start, since), before)[0].lines
    paid = [x for x in year.undeducted if x.period.end > since and x.period.start < until]
    return Advice(
        year=period,
        expected_cost=Rating(difference(rating.lines, charged)).total,
        invoiced=sum((each.total for each in paid), ZERO),
        instalment=contract.instalment or ZERO,
        to_come=[day for day in to_come if since <= day < until],
        caveats=caveats,
    )


def _known_until(contract: Contract, today: date) -> date:
    """The first day that the meter has not sent in full."""
    extent = extents([contract.connection_id]).get((contract.connection_id, Direction.IMPORT))
    if extent is None:
        return today
    days = extent.period
    return min(today, days.end if extent.ends_at == days.ends_at else days.last_day)


def own_history(
    contract: Contract, account: ContractAccount, until: date, year_start: date
) -> dict[Period, Sums]:
    """The customer's own last twelve months at this address, less the spans that have gaps."""
    own = Contract.objects.filter(customer=contract.customer_id, connection=contract.connection_id)
    start = contract.starts_on
    for earlier in own.order_by("-starts_on"):
        start = earlier.starts_on if earlier.ends_on == start else start
    period = Period(add_months(until, -12), until).within(start, None)
    spans = spans_of(account.terms, period, (year_start,)) if period else ()
    found = measure([(contract.connection_id, span) for span in spans]).values()
    return {each.measured.period: each.measured.sums for each in found if not each.gap}
