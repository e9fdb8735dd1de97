"""What leaving within a fixed term costs: the supplier's loss on the energy that it has bought."""

from datetime import date
from fractions import Fraction

from django.utils import timezone

from apps.billing.cycle.forecast import Forecast
from apps.billing.queries.accounts import accounts_of
from apps.billing.queries.advice import own_history
from apps.billing.queries.terms import terms_of
from apps.billing.rating.kinds import LineKind
from apps.billing.rating.lines import Line
from apps.billing.rating.pricings import pricing_of
from apps.billing.rating.sums import Sums, added
from apps.billing.rating.terms import Terms, in_force
from apps.contracts.models import Ending
from kestrel.core.money import cents, rounded
from kestrel.core.notation import in_units
from kestrel.core.periods import DAY, Period


def exit_fee_lines(ending: Ending) -> tuple[Line, ...]:
    """One line or none: (own rate - comparable rate on the day of notice) x expected use."""
    if ending.cause != Ending.Cause.NOTICE or ending.exit_fee_waived:
        return ()
    contract = ending.contract
    if not contract.fixed_until or contract.fixed_until <= ending.ends_on:
        return ()
    comparable = contract.product.comparable
    if comparable is None or comparable.is_dynamic or contract.product.is_dynamic:
        return ()
    left = Period(ending.ends_on, contract.fixed_until)
    account = accounts_of([contract])[contract.pk]
    year_start = account.year_of(left.start - DAY).start
    history = (
        {} if account.expected.imported else own_history(contract, account, left.start, year_start)
    )
    use = added(Forecast(account.terms, history.items(), account.expected).usage(left).values())
    offer = terms_of([contract], product=comparable)[contract.pk]
    noticed_on = timezone.localdate(ending.created_at)
    loss = _supply_cost(use, account.terms, left.start) - _supply_cost(use, offer, noticed_on)
    tax = in_force(account.terms.taxes, left.start - DAY)
    if cents(loss) <= 0 or tax is None:
        return ()
    quantity = in_units(use.imported)
    price = rounded(loss / Fraction(quantity), 5)
    return (Line(LineKind.EXIT_FEE, left.start, left.end, quantity, cents(loss), tax.vat, price),)


def _supply_cost(use: Sums, terms: Terms, day: date) -> Fraction:
    rates = [terms.as_on(day).prices[0][name] for name in pricing_of(terms).rates]
    normal, off_peak = use.imported - use.imported_off_peak, use.imported_off_peak
    return (normal * Fraction(rates[0]) + off_peak * Fraction(rates[-1])) / 1000
