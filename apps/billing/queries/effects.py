"""What a change means in money: ask before and after it, and then roll it back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import MD5
from msgspec.structs import replace

from apps.billing.cycle.account import ContractAccount
from apps.billing.cycle.drafts import OldCharges, Rules
from apps.billing.cycle.forecast import Forecast
from apps.billing.models import Invoice, Kind, SettlementYear
from apps.billing.queries.accounts import accounts_of
from apps.billing.queries.plans import AwaitsCreditNote, BillingPlan, plans_for
from apps.billing.rating.lines import ZERO
from apps.billing.rating.terms import Terms
from apps.contracts.models import Contract
from apps.contracts.queries import contracts
from kestrel.core.periods import Period, add_months

# A form answers while somebody waits, so of more contracts than this it rates only so many.
SAMPLE = 50
MOST_DAYS_COMPARED = 6


@dataclass(frozen=True)
class Due:
    """What a bill run would issue."""

    plans: Sequence[BillingPlan]

    @property
    def count(self) -> int:
        return sum(len(plan.drafts) for plan in self.plans)

    @property
    def total(self) -> Decimal:
        return sum((draft.total for plan in self.plans for draft in plan.drafts), ZERO)

    @property
    def period(self) -> Period:
        periods = [draft.period for plan in self.plans for draft in plan.drafts]
        return Period(min(each.start for each in periods), max(each.end for each in periods))

    @property
    def holds(self) -> list[str]:
        holds = [hold for plan in self.plans for hold in plan.holds]
        return [str(hold) for hold in holds if not isinstance(hold, AwaitsCreditNote)]


@dataclass(frozen=True)
class Repricing:
    """A year's cost for the average contract, at the terms that hold on `day`."""

    day: date
    before: Decimal
    after: Decimal


def due_on(
    contract_ids: Collection[str],
    *,
    until: date,
    today: date,
    old_charges: OldCharges = OldCharges.WAIT,
) -> Due:
    threshold = settings.KESTREL_CORRECTION_THRESHOLD
    rules = Rules(today=today, threshold=threshold, old_charges=old_charges)
    found = list(contracts().filter(pk__in=contract_ids))
    return Due(plans_for(found, until=min(until, today), rules=rules))


def awaiting_credit(contract_ids: Collection[str]) -> QuerySet[Invoice]:
    """The invoices of canceled contracts and revoked endings that still stand."""
    undone = Q(contract__status=Contract.Status.CANCELED) | Q(ending__revoked_at__isnull=False)
    standing = Invoice.objects.filter(undone, contract__in=contract_ids, credit_note=None)
    return standing.exclude(kind=Kind.CREDIT_NOTE)


def sample_of(found: QuerySet[Contract]) -> list[str]:
    """Spread over the book, and the same each time, so that a form's figures hold when sent."""
    return list(found.order_by(MD5("pk")).values_list("pk", flat=True)[:SAMPLE])


def long_unbilled(today: date) -> QuerySet[Contract]:
    """Never billed, though they began over a year ago: as after a mistyped year."""
    billed = Exists(SettlementYear.objects.filter(contract=OuterRef("pk")))
    return Contract.objects.filter(~billed, starts_on__lt=add_months(today, -12))


def accounts_by_id(contract_ids: Collection[str]) -> dict[str, ContractAccount]:
    return accounts_of(list(contracts().filter(pk__in=contract_ids)))


def repricings(
    before: dict[str, ContractAccount], after: dict[str, ContractAccount], *, today: date
) -> list[Repricing]:
    """One for each day on which a price, fee or tax row was added, changed or removed."""
    days = {day for pk in after for day in _changed_days(before[pk].terms, after[pk].terms, today)}
    return [
        Repricing(day, _year_cost(before.values(), day), _year_cost(after.values(), day))
        for day in sorted(days)[:MOST_DAYS_COMPARED]
    ]


def _changed_days(before: Terms, after: Terms, today: date) -> set[date]:
    days = {
        row.starts_on
        for name in ("prices", "taxes", "grid_fees", "gas_factors", "sharing")
        for row in set(getattr(before, name) or ()) ^ set(getattr(after, name) or ())
    }
    days.update(*(extra.days for extra in set(before.extras) ^ set(after.extras)))
    return days or (set() if before == after else {today})


def _year_cost(accounts: Collection[ContractAccount], day: date) -> Decimal:
    year, total = Period(day, add_months(day, 12)), ZERO
    for account in accounts:
        factors = tuple(each for each in account.terms.gas_factors if each.starts_on <= day)
        terms = replace(account.terms.as_on(day), gas_factors=factors)
        total += Forecast(terms, (), account.expected).rating(year).total
    return total / len(accounts)
