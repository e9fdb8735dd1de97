"""What leaving within a fixed term costs. docs/reference/moving.md has the rules and sources."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction

from django.utils import timezone
from msgspec.structs import replace

from apps.billing.cycle.account import ContractAccount
from apps.billing.cycle.forecast import Forecast
from apps.billing.queries.accounts import accounts_of
from apps.billing.queries.advice import own_history
from apps.billing.queries.terms import terms_of
from apps.billing.rating.extras import with_extras
from apps.billing.rating.kinds import EXIT_FEE
from apps.billing.rating.lines import Line, Rating
from apps.billing.rating.parts import parts_of
from apps.billing.rating.pricings import pricing_of
from apps.billing.rating.sums import added
from apps.billing.rating.terms import Terms
from apps.billing.rating.usage import Part, Usage
from apps.contracts.models import Contract, Ending
from kestrel.core.money import cents, rounded
from kestrel.core.notation import in_units
from kestrel.core.periods import DAY, Period, add_months

# Contracts signed from this day pay the supplier's loss, and earlier households a flat fee.
LOSS_RULE_FROM = date(2023, 6, 1)
FREE_LAST_DAYS = timedelta(days=7)


@dataclass(frozen=True)
class ExitFee:
    line: Line
    # With VAT.
    total: Decimal


def estimate_exit_fee(contract: Contract, *, on: date, noticed_on: date) -> ExitFee | None:
    """For notice that makes `on` the first day without supply."""
    comparable, fixed_until = contract.product.comparable, contract.fixed_until
    if not fixed_until or not contract.starts_on < on < fixed_until - FREE_LAST_DAYS:
        return None
    if comparable is None or comparable.is_dynamic or contract.product.is_dynamic:
        return None
    left, account = Period(on, fixed_until), accounts_of([contract])[contract.pk]
    if not account.terms.taxes:
        return None
    part = replace(_part_on(account.terms, on - DAY), period=left)
    if contract.customer.is_household and contract.signed_on < LOSS_RULE_FROM:
        total = _flat_fee(left)
        net = Fraction(total) / Fraction(1 + part.vat_rate(EXIT_FEE))
        return ExitFee(part.line(EXIT_FEE, 1, net), total)

    offered = terms_of([contract], product=comparable)[contract.pk]
    to_anyone = tuple(each for each in offered.extras if not each.is_own)
    offer = replace(account, terms=replace(offered, extras=to_anyone))
    volume, own_rate = _still_to_take(contract, account, left, rates_of=on)
    _, offered_rate = _still_to_take(contract, offer, left, rates_of=noticed_on)
    loss = Fraction(volume) * (own_rate - offered_rate)
    if cents(loss) <= 0:
        return None
    line = part.line(EXIT_FEE, volume, loss, rounded(own_rate - offered_rate, 5))
    return ExitFee(line, Rating([line]).total)


def exit_fee_for(ending: Ending) -> ExitFee | None:
    if ending.cause != Ending.Cause.NOTICE or ending.exit_fee_waived:
        return None
    noticed_on = timezone.localdate(ending.created_at)
    return estimate_exit_fee(ending.contract, on=ending.ends_on, noticed_on=noticed_on)


def exit_fee_lines(ending: Ending) -> tuple[Line, ...]:
    return (fee.line,) if (fee := exit_fee_for(ending)) else ()


def _flat_fee(left: Period) -> Decimal:
    if left.end < add_months(left.start, 18):
        return cents(50)
    if left.end <= add_months(left.start, 24):
        return cents(75)
    return cents(100 if left.end <= add_months(left.start, 30) else 125)


def _still_to_take(
    contract: Contract, account: ContractAccount, left: Period, *, rates_of: date
) -> tuple[Decimal, Fraction]:
    """The expected import less export, and the average of the rates, weighed by the import.

    A surcharge or discount on each kWh or m³ is part of the rate.
    """
    terms, history = account.terms.for_estimates(), {}
    if not account.expected.imported:
        year_start = account.year_of(left.start - DAY).start
        history = own_history(contract, replace(account, terms=terms), left.start, year_start)
    sums = added(Forecast(terms, history.items(), account.expected).usage(left).values())
    if sums.imported <= sums.exported:
        return Decimal(0), Fraction()
    imported, exported = in_units(sums.imported), in_units(sums.exported)
    part = _part_on(terms, rates_of)
    buckets = pricing_of(terms).buckets(Usage(part, [], sums, imported, exported))
    cost = sum(each.imported * each.rate for each in buckets)
    return imported - exported, with_extras(part, Fraction(cost) / Fraction(imported))


def _part_on(terms: Terms, day: date) -> Part:
    return parts_of(terms.for_estimates(), Period.day(day))[0]
