"""Delivered but not yet billed: what the accountant accrues at the end of a period."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from apps.billing.cycle.account import ContractAccount
from apps.billing.models import Invoice, Kind
from apps.billing.queries.accounts import accounts_of, sums_of
from apps.billing.queries.history import in_batches, invoices_by_year
from apps.billing.queries.measuring import Summed
from apps.billing.queries.plans import year_spans
from apps.billing.rating.lines import ZERO, net_of
from apps.billing.rating.rate import rate
from apps.billing.rating.terms import CannotRate
from apps.contracts.models import Contract
from apps.contracts.queries import contracts
from kestrel.core.periods import Period


@dataclass(frozen=True, kw_only=True)
class Unbilled:
    """Amounts are without VAT."""

    contract: Contract
    # The days that had not been settled.
    days: int
    # What had been delivered, less what settlements and corrections had charged for it.
    net: Decimal
    # Invoiced in advance, and not yet deducted.
    instalments: Decimal
    # What was missing, if anything. `net` counts that as nothing.
    problem: str


def unbilled(until: date, *, today: date) -> Iterator[Unbilled]:
    """As the books stood at the start of `until`, judged by the readings that are known now."""
    for batch in in_batches(contracts().filter(starts_on__lt=min(until, today))):
        accounts, invoices = accounts_of(batch), invoices_by_year(batch, issued_before=until)
        years = {pk: _years(account, min(until, today)) for pk, account in accounts.items()}
        spans = {
            pk: [span for y in periods for span in year_spans(accounts[pk], y.start, {y.end})]
            for pk, periods in years.items()
        }
        sums = sums_of(batch, accounts, spans)
        for contract in batch:
            account = accounts[contract.pk]
            own = [
                each for start in account.years for each in invoices.get((contract.pk, start), [])
            ]
            row = _row(contract, account, years[contract.pk], sums.get(contract.pk, {}), own)
            if row.days or row.net or row.instalments:
                yield row


def _years(account: ContractAccount, until: date) -> list[Period]:
    end = min(until, account.ends_on or until)
    return [days for each in account.year_periods(end) if (days := each.within(each.start, end))]


def _row(
    contract: Contract,
    account: ContractAccount,
    years: Sequence[Period],
    sums: Mapping[Period, Summed],
    invoices: Sequence[Invoice],
) -> Unbilled:
    problems = [each.gap for each in sums.values() if each.gap]
    usage = {days: each.measured.sums for days, each in sums.items()}
    credited = {each.credits_id for each in invoices}
    settlements = [
        each.period
        for each in invoices
        if each.kind in (Kind.SETTLEMENT, Kind.FINAL) and each.pk not in credited
    ]
    lines = [line for each in invoices for line in each.lines]
    delivered, days = ZERO, 0
    for period in years:
        year = account.year(period.start)
        open_days = period.within(year.taken_over_on or period.start, None)
        if open_days is None:
            continue
        days += len(set(open_days).difference(*(p for p in settlements if p.start in period)))
        try:
            if not year.awaits_opening:
                delivered += rate(account.terms, period, usage).net - net_of(year.uninvoiced)
        except CannotRate as problem:
            problems.insert(0, problem)
            own = [each for each in invoices if each.year_starts_on == period.start]
            delivered += net_of(line for each in own for line in each.lines if line.is_rated)
    brought = sum((year.instalments_taken_over for year in account.years.values()), ZERO)
    return Unbilled(
        contract=contract,
        days=days,
        net=delivered - net_of(line for line in lines if line.is_rated),
        instalments=brought + net_of(line for line in lines if line.is_instalment),
        problem=str(problems[0]) if problems else "",
    )
