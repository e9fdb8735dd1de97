"""A contract's prices, bare and as the customer pays them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from apps.billing.market import queries as market
from apps.billing.models import LineKind
from apps.billing.queries.terms import terms_of
from apps.contracts.models import Contract
from apps.metering.queries import QUARTER
from kestrel.core.periods import Period

RATES = {
    "single": [LineKind.SUPPLY],
    "dual": [LineKind.SUPPLY_NORMAL, LineKind.SUPPLY_OFF_PEAK],
    "dynamic": [LineKind.MARKUP],
}


@dataclass(frozen=True)
class UnitPrice:
    """`gross` has VAT, and for usage also the energy tax of the first band."""

    kind: LineKind
    bare: Decimal
    gross: Decimal
    is_per_day: bool = False


@dataclass(frozen=True)
class QuarterPrice:
    starts_at: datetime
    market: Decimal | None
    gross: Decimal | None


class Tariff:
    def __init__(self, contract: Contract) -> None:
        self._terms = terms_of([contract])[contract.pk]

    def changes_after(self, day: date) -> list[date]:
        """The days on which announced prices of the product start."""
        return [price.starts_on for price in self._terms.prices if price.starts_on > day]

    def prices_on(self, day: date) -> Iterator[UnitPrice]:
        terms = self._terms.as_on(day)
        if not terms.prices or not terms.taxes:
            return
        [price], [tax] = terms.prices, terms.taxes
        vat = 1 + tax.vat
        for kind, rate in zip(RATES[terms.pricing], price.rates, strict=True):
            yield UnitPrice(kind, rate, (rate + tax.bands[0].rate) * vat)
        if price.feed_in is not None and terms.pricing != "dynamic":
            share = tax.feed_in_minimum
            paid = max(price.feed_in, share * max(price.rates)) if share else price.feed_in
            yield UnitPrice(LineKind.FEED_IN, -paid, -paid * (1 if terms.household else vat))
        if price.feed_in_cost:
            yield UnitPrice(LineKind.FEED_IN_COST, price.feed_in_cost, price.feed_in_cost * vat)
        daily = [(LineKind.STANDING_CHARGE, price.per_day)]
        daily += [(LineKind.GRID_FEE, fee.value) for fee in terms.grid_fees or ()]
        if terms.residential and not terms.gas:
            daily += [(LineKind.TAX_REDUCTION, -tax.reduction_per_year / Period.year_of(day).days)]
        yield from (UnitPrice(kind, each, each * vat, is_per_day=True) for kind, each in daily)

    def quarters_of(self, day: date) -> list[QuarterPrice]:
        """For a dynamic product. Empty while the market has no price at all for the day."""
        period, terms = Period.day(day), self._terms.as_on(day)
        prices = market.market_prices(period)
        if prices.missing.all() or not terms.taxes:
            return []
        on_top, vat = next(self.prices_on(day)).gross, 1 + terms.taxes[0].vat
        bare = [
            None if missing else Decimal(value) / market.SCALE
            for value, missing in zip(prices.values.tolist(), prices.missing.tolist(), strict=True)
        ]
        return [
            QuarterPrice(
                period.starts_at + QUARTER * n, each, None if each is None else each * vat + on_top
            )
            for n, each in enumerate(bare)
        ]
