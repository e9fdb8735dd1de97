"""What a bill run would do with these contracts. Nothing here writes."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from datetime import date

from msgspec import Struct

from apps.billing.cycle.account import Closing, ContractAccount, Year
from apps.billing.cycle.drafter import Drafter
from apps.billing.cycle.drafts import Draft, Rules
from apps.billing.cycle.schedule import BillingStep, steps_due
from apps.billing.models import Invoice
from apps.billing.queries.accounts import accounts_of, sums_of
from apps.billing.queries.exit_fee import exit_fee_lines
from apps.billing.queries.measuring import Summed
from apps.billing.rating.parts import spans_of
from apps.billing.rating.sums import Span
from apps.billing.rating.terms import CannotRate
from apps.contracts.models import Contract, Ending
from apps.contracts.queries import standing_endings
from kestrel.core.periods import Period


class AwaitsCreditNote(CannotRate):
    pass


class BillingPlan(Struct):
    contract: Contract
    # As it stands once the drafts are issued.
    account: ContractAccount
    drafts: list[Draft] = []
    holds: list[CannotRate] = []
    changed_years: list[Year] = []
    sums: Mapping[Period, Summed] = {}


Plan = BillingPlan  # its released name


def plans_for(
    contracts: Collection[Contract], *, until: date, rules: Rules, closing: Closing | None = None
) -> list[BillingPlan]:
    """With a `closing`, the one contract is closed that way, and gets no more instalments."""
    accounts = accounts_of(contracts)
    ended = [each.pk for each in contracts if each.ends_on and each.ends_on <= until]
    for pk, found in (dict.fromkeys(ended, closing) if closing else _closings(ended)).items():
        accounts[pk].closing = found
    reopened = _reopened(accounts)
    steps = {
        pk: [step for step in steps_due(account, until) if step.rated_until or not closing]
        for pk, account in accounts.items()
        if pk not in reopened
    }
    spans = {pk: spans_for(accounts[pk], due) for pk, due in steps.items()}
    sums = sums_of(contracts, accounts, spans)

    plans = []
    for contract in contracts:
        plan = BillingPlan(contract, accounts[contract.pk], sums=sums.get(contract.pk, {}))
        if number := reopened.get(contract.pk):
            plan.holds = [
                AwaitsCreditNote(f"Its ending was reversed; {number} is not credited yet.")
            ]
        else:
            _draft(plan, steps[contract.pk], rules)
        plans.append(plan)
    return plans


def spans_for(account: ContractAccount, steps: Sequence[BillingStep]) -> list[Span]:
    days: dict[date, set[date]] = {}
    for step in steps:
        if step.rated_until:
            days.setdefault(step.year.start, set()).update([step.period.start, step.rated_until])
    return [span for start in sorted(days) for span in year_spans(account, start, days[start])]


def year_spans(account: ContractAccount, start: date, days: set[date]) -> Sequence[Span]:
    """What it takes to rate a year up to each of these days."""
    year = account.years.get(start)
    if year and year.awaits_opening and year.taken_over_on:
        days = days | {year.taken_over_on}
    end = max(days)
    try:
        # Months are cut anyway, and leaving their bounds out lets more contracts share the spans.
        cuts = tuple(sorted(day for day in days if day.day > 1 and day < end))
        return spans_of(account.terms, Period(start, end), cuts)
    except CannotRate:
        # Rating the year refuses for the same reason, and that holds the contract.
        return ()


def _draft(plan: BillingPlan, steps: Sequence[BillingStep], rules: Rules) -> None:
    years = plan.account.years
    before = {start: copy(year) for start, year in years.items()}
    usage = {days: each.gap or each.measured for days, each in plan.sums.items()}
    drafter = Drafter(plan.account, usage, rules)
    drafter.take(steps)
    plan.drafts, plan.holds = drafter.drafts, drafter.holds
    plan.changed_years = [
        year for start, year in years.items() if year != before.get(start, Year(starts_on=start))
    ]


def closing_of(ending: Ending) -> Closing:
    fee = exit_fee_lines(ending)
    return Closing(is_final=ending.is_final, ending_id=ending.pk, extra_lines=fee)


def _closings(contract_ids: Collection[str]) -> dict[str, Closing | None]:
    endings = standing_endings(contract_ids)
    invoices = Invoice.objects.filter(ending__in=endings.values())
    invoiced = set(invoices.values_list("ending", flat=True))
    return {pk: _closing(ending, ending.pk in invoiced) for pk, ending in endings.items()}


def _closing(ending: Ending, is_invoiced: bool) -> Closing | None:
    if ending.provisional:
        return None
    if is_invoiced:
        return Closing(is_final=False)
    return closing_of(ending)


def _reopened(accounts: Mapping[str, ContractAccount]) -> dict[str, str]:
    """The contracts whose closing invoice still stands for an ending that was revoked."""
    closed = [pk for pk, each in accounts.items() if any(y.closed_on for y in each.years.values())]
    invoices = Invoice.objects.filter(
        contract__in=closed, ending__revoked_at__isnull=False, credit_note=None
    )
    return dict(invoices.values_list("contract", "number"))
