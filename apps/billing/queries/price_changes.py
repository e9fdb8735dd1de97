"""What other prices mean for one contract: old beside new, and a year at each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.utils.functional import lazy
from django_stubs_ext import StrOrPromise
from msgspec.structs import replace

from apps.billing.cycle.account import ContractAccount
from apps.billing.cycle.forecast import Forecast
from apps.billing.queries.accounts import accounts_of
from apps.billing.queries.advice import own_history
from apps.billing.queries.tariffs import ExtraPrice, Tariff
from apps.billing.queries.terms import terms_of
from apps.billing.rating.kinds import LINE_TYPES
from apps.billing.rating.lines import label_of
from apps.billing.rating.sums import Sums, added
from apps.billing.rating.terms import Terms
from apps.billing.rating.windows import Window
from apps.contracts.models import Contract, Product
from kestrel.core.periods import DAY, Period, add_months


@dataclass(frozen=True)
class ChangedPrice:
    """None on the side that has no such price."""

    label: StrOrPromise
    is_per_day: bool
    old: Decimal | None
    new: Decimal | None
    window: Window | None = None


@dataclass(frozen=True)
class YearlyEffect:
    """`by_others` is the share of taxes, grid fees and net metering that change on the same day."""

    use: Sums
    old: Decimal
    new: Decimal
    by_others: Decimal

    @property
    def difference(self) -> Decimal:
        return self.new - self.old


@dataclass(frozen=True)
class PriceChange:
    """All-in for a household. A business gets bare prices, and its year without VAT."""

    contract: Contract
    product: Product
    starts_on: date
    prices: list[ChangedPrice]
    year: YearlyEffect
    extras: Sequence[ExtraPrice] = ()
    ended_extras: Sequence[ExtraPrice] = ()


def price_changes(
    contract: Contract, product: Product, *, starts_on: date, today: date
) -> Iterator[PriceChange]:
    """To this product's prices of that day, and then each of its changes that is known."""
    account = accounts_of([contract])[contract.pk]
    tariff, terms = Tariff(contract, product), terms_of([contract], product=product)[contract.pk]
    old_tariff, old_terms = Tariff(contract), account.terms
    for day in [starts_on, *tariff.changes_after(starts_on)]:
        if day == starts_on or day < (contract.ends_on or date.max):
            prices = _prices(old_tariff, tariff, day, all_in=terms.household)
            year = _effect(contract, account, old_terms, terms, day=day, today=today)
            extras = tariff.extras_on(day), _ended_extras(old_tariff, tariff, day)
            yield PriceChange(contract, product, day, prices, year, *extras)
        old_tariff, old_terms = tariff, terms


def _prices(before: Tariff, after: Tariff, day: date, *, all_in: bool) -> list[ChangedPrice]:
    sides = list(before.prices_on(day - DAY)), list(after.prices_on(day))
    old, new = ({(x.kind, x.name): x.gross if all_in else x.bare for x in side} for side in sides)
    every = {(x.kind, x.name): x for side in reversed(sides) for x in side}
    return [
        ChangedPrice(
            lazy(label_of, str)(LINE_TYPES[x.kind], x.name),
            x.is_per_day,
            old.get(key),
            new.get(key),
            x.window,
        )
        for key, x in sorted(every.items(), key=lambda item: LINE_TYPES[item[1].kind].place)
    ]


def _ended_extras(before: Tariff, after: Tariff, day: date) -> list[ExtraPrice]:
    going_on = {(x.label, x.extra.kind, x.extra.value) for x in after.extras_on(day)}
    return [
        x
        for x in before.extras_on(day - DAY)
        if not x.extra.is_once and (x.label, x.extra.kind, x.extra.value) not in going_on
    ]


def _effect(
    contract: Contract,
    account: ContractAccount,
    before: Terms,
    after: Terms,
    *,
    day: date,
    today: date,
) -> YearlyEffect:
    """Each side sums the past in its own way, so only the months that both have count."""
    year = Period(day, add_months(day, 12))
    old, new = before.for_estimates().as_on(day - DAY), after.for_estimates().as_on(day)
    # What is due once is named beside the prices, and is no part of a year at them.
    old, new = (replace(x, extras=tuple(e for e in x.extras if not e.is_once)) for x in (old, new))
    old_past, new_past = (
        own_history(contract, replace(account, terms=terms), today, today) for terms in (old, new)
    )
    months = sorted(old_past.keys() & new_past.keys())

    def forecast(terms: Terms, past: dict[Period, Sums]) -> Forecast:
        return Forecast(terms, [(each, past[each]) for each in months], account.expected)

    def cost(terms: Terms, past: dict[Period, Sums]) -> Decimal:
        rating = forecast(terms, past).rating(year)
        return rating.total if terms.household else rating.net

    was = cost(old, old_past)
    at_old_prices = cost(replace(old, taxes=new.taxes, grid_fees=new.grid_fees), old_past)
    use = Sums(*added(forecast(new, new_past).usage(year).values()).metered)
    return YearlyEffect(use, was, cost(new, new_past), by_others=at_old_prices - was)
