"""What would hold a contract's next invoices, found before any of them is due."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta

from django.conf import settings
from msgspec.structs import replace

from apps.billing.cycle.account import ContractAccount
from apps.billing.cycle.forecast import Forecast
from apps.billing.models import Hold
from apps.billing.queries.accounts import accounts_of, sums_of
from apps.billing.queries.measuring import Summed
from apps.billing.rating.parts import parts_of, spans_of
from apps.billing.rating.rate import rate
from apps.billing.rating.sums import Span
from apps.billing.rating.terms import CannotRate
from apps.contracts.models import Contract
from kestrel.core.periods import DAY, Period

# The holds that only a bill run finds. The others are found afresh, as they may have been mended.
HOLDS_OF_BILL_RUNS = (
    *("old_extra_charge", "awaits_credit_note", "days_billed_already"),
    *("ended_before_takeover", "failed"),
)


class NoInstalment(CannotRate):
    pass


def lacks(contracts: Sequence[Contract], *, today: date) -> dict[Contract, dict[str, str]]:
    """For each contract with an invoice to come: the first reason for each code of a hold."""
    accounts = accounts_of(contracts)
    years = {pk: _open_years(account, today) for pk, account in accounts.items()}
    # A younger gap is still to be estimated.
    known_until = today - timedelta(days=settings.KESTREL_ESTIMATE_AFTER_DAYS) - DAY
    spans = {pk: _spans(accounts[pk], each, known_until) for pk, each in years.items()}
    sums = sums_of(contracts, accounts, spans)
    holds = Hold.objects.filter(contract__in=contracts, code__in=HOLDS_OF_BILL_RUNS).in_bulk()

    found: dict[Contract, dict[str, str]] = {}
    for contract in contracts:
        account, hold = accounts[contract.pk], holds.get(contract.pk)
        if hold or years[contract.pk]:
            reasons = found[contract] = {hold.code: hold.reason} if hold else {}
            for year in years[contract.pk]:
                for lack in _lacks(account, year, sums.get(contract.pk, {}), today):
                    reasons.setdefault(lack.code, str(lack))
    return found


def still_to_settle(contracts: Sequence[Contract], day: date, *, today: date) -> list[Contract]:
    """Those with an open settlement year that begins, ends or is cut at the start of this day."""
    accounts = accounts_of(contracts)
    return [
        contract
        for contract in contracts
        if any(x.start <= day <= x.end for x in _open_years(accounts[contract.pk], max(day, today)))
    ]


def _open_years(account: ContractAccount, today: date) -> list[Period]:
    whole = account.year_periods(max(today, account.starts_on))
    years = [days for each in whole if (days := each.within(each.start, account.ends_on))]
    return [
        days
        for days in years
        if (year := account.year(days.start)).billed_until < days.end or year.freed
    ]


def _spans(account: ContractAccount, years: Sequence[Period], until: date) -> list[Span]:
    past = [days for year in years if (days := year.within(year.start, until))]
    try:
        return [span for days in past for span in spans_of(account.terms.for_estimates(), days)]
    except CannotRate:
        return []


def _lacks(
    account: ContractAccount, year: Period, sums: Mapping[Period, Summed], today: date
) -> Iterator[CannotRate]:
    if not account.monthly and account.instalment is None and today < year.end:
        yield NoInstalment("It is settled yearly and has no instalment, so nothing is billed.")
    own = {days: each for days, each in sums.items() if days.start in year}
    for each in own.values():
        yield from each.gaps

    # Rating stops at the first thing that it lacks, so each is tried with the rest filled in.
    terms, filled = account.terms, account.terms.for_estimates()
    for series in ("prices", "taxes", "grid_fees"):
        try:
            parts_of(replace(filled, **{series: getattr(terms, series)}), year)
        except CannotRate as lack:
            yield lack
    usage = {days: each.measured.sums for days, each in own.items()}
    try:
        terms = replace(terms, grid_fees=filled.grid_fees)
        if usage:
            rate(terms, Period(year.start, max(days.end for days in usage)), usage)
        if account.expected.exported:
            rate(terms, year, Forecast(terms, [], account.expected).usage(year))
    except CannotRate as lack:
        yield lack
