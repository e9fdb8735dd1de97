"""Carrying on a settlement year that another system began."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.db import transaction

from apps.billing import bulk
from apps.billing.cycle import instalments
from apps.billing.cycle.account import ContractAccount, Year
from apps.billing.cycle.drafter import open_year
from apps.billing.models import BilledDays
from apps.billing.operations.issuing import billed_days, save_years
from apps.billing.queries.accounts import accounts_of, sums_of
from apps.billing.queries.plans import year_spans
from apps.billing.rating.lines import ZERO
from apps.billing.rating.terms import CannotRate
from apps.contracts.models import Contract
from apps.contracts.operations import lock_contracts
from apps.contracts.queries import NoSuchContract
from kestrel.core.periods import Period
from kestrel.core.refusals import Refusal


class CannotTakeOver(Refusal):
    pass


@dataclass(frozen=True, kw_only=True)
class TakenOverYear:
    contract_id: str
    # The first day that has not been settled. The settlement year is the one that it lies in.
    settled_until: date
    # Instalments that fall on or after this day are Kestrel's to invoice.
    taken_over_on: date
    # Invoiced since `settled_until`, paid or not, with VAT.
    instalments_total: Decimal = ZERO
    # By default, one for each of the contract's months that began before the takeover.
    instalments_count: int | None = None


@transaction.atomic
def take_over_years(taken: Sequence[TakenOverYear]) -> None:
    """No earlier year is ever billed, and the rating of the settled days counts as charged.

    That rating is made now if the readings are there, and otherwise by the first bill run that can.
    """
    contracts = {each.pk: each for each in lock_contracts([t.contract_id for t in taken])}
    accounts = accounts_of(contracts.values())
    years = {}
    for each in taken:
        if each.contract_id not in contracts:
            raise NoSuchContract(f"There is no contract {each.contract_id}.")
        years[each.contract_id] = _begin(accounts[each.contract_id], each)

    settled = {pk: year for pk, year in years.items() if year.billed}
    _check_unbilled({contracts[pk]: year.billed[0] for pk, year in settled.items()})
    _open(contracts.values(), accounts, settled)
    save_years([(pk, year) for pk in years for year in accounts[pk].years.values()])
    bulk.insert(
        BilledDays, [billed_days(contracts[pk], y.billed[0], None) for pk, y in settled.items()]
    )


@transaction.atomic
def rate_openings_again(contract_ids: Collection[str]) -> None:
    """For terms that come after their contract, and that the other system has charged too.

    A year that Kestrel has charged anything for since is left to a correction.
    """
    contracts = lock_contracts(contract_ids)
    accounts = accounts_of(contracts)
    untouched = {
        pk: year
        for pk, account in accounts.items()
        for year in account.years.values()
        if year.billed
        and year.billed_until == year.taken_over_on
        and year.charged == year.uninvoiced
    }
    for year in untouched.values():
        year.charged, year.uninvoiced, year.measured, year.awaits_opening = [], [], [], True
    _open(contracts, accounts, untouched)
    save_years(list(untouched.items()))


def _open(
    contracts: Collection[Contract],
    accounts: Mapping[str, ContractAccount],
    years: Mapping[str, Year],
) -> None:
    spans = {
        pk: year_spans(accounts[pk], year.starts_on, {year.billed_until})
        for pk, year in years.items()
    }
    for pk, sums in sums_of(contracts, accounts, spans).items():
        with suppress(CannotRate):
            usage = {days: found.gap or found.measured for days, found in sums.items()}
            open_year(accounts[pk], usage, years[pk])


def _check_unbilled(settled: Mapping[Contract, Period]) -> None:
    """An ending or a voiding frees a connection at once, and its billed days only later."""
    billed = defaultdict(list)
    for days in BilledDays.objects.filter(ean__in=[int(each.connection_id) for each in settled]):
        billed[days.ean].append(days)
    for contract, period in settled.items():
        for days in billed[int(contract.connection_id)]:
            if period.within(days.starts_on, days.ends_on):
                raise CannotTakeOver(
                    f"{contract} is settled for days that are still billed to {days.contract_id}. "
                    "Load it again when those have been credited."
                )


def _begin(account: ContractAccount, taken: TakenOverYear) -> Year:
    pk, settled_until = taken.contract_id, taken.settled_until
    if account.years:
        raise CannotTakeOver(f"{pk} has been billed or taken over already.")
    if not account.starts_on <= settled_until <= (account.ends_on or date.max):
        raise CannotTakeOver(f"{pk} cannot be settled up to {settled_until}, outside its days.")
    if taken.taken_over_on < settled_until:
        raise CannotTakeOver(f"{pk} is settled up to {settled_until}, which is after the takeover.")

    period = account.year_of(settled_until)
    year = account.year(period.start)
    year.taken_over_on = settled_until
    if period.start < settled_until:
        year.billed, year.awaits_opening = [Period(period.start, settled_until)], True
    # The takeover can fall after an anniversary that the other system had not settled yet.
    for each in account.year_periods(taken.taken_over_on):
        account.year(each.start).instalments_until = taken.taken_over_on
    if taken.instalments_total:
        months = [m for m in account.months_of(period) if m.start >= settled_until]
        count = taken.instalments_count or sum(m.start < taken.taken_over_on for m in months)
        paid_for = Period(settled_until, months[:count][-1].end if count and months else period.end)
        forecast = instalments.forecast_of(account, period)
        paid = instalments.split(account, taken.instalments_total, paid_for, forecast, count or 1)
        year.undeducted, year.instalments_taken_over = [paid], paid.total - paid.vat
    return year
