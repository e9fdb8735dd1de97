"""A contract's prices, bare and as the customer pays them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from apps.billing.market import queries as market
from apps.billing.queries.terms import terms_of
from apps.billing.rating.charges import USAGE_CHARGES
from apps.billing.rating.kinds import LINE_TYPES, Counts, Group, LineKind, LineType
from apps.billing.rating.parts import parts_of
from apps.billing.rating.pricings import pricing_of
from apps.billing.rating.usage import Part
from apps.contracts.models import Contract, Product
from apps.metering.queries import QUARTER
from kestrel.core.periods import DAY, Period


@dataclass(frozen=True)
class UnitPrice:
    """`gross` has VAT, and for usage also the energy tax of the first band."""

    kind: LineKind
    bare: Decimal
    gross: Decimal
    is_per_day: bool = False

    @property
    def label(self) -> str:
        return str(LINE_TYPES[self.kind].label)


@dataclass(frozen=True)
class QuarterPrice:
    starts_at: datetime
    market: Decimal | None
    gross: Decimal | None


class Tariff:
    """`product` stands in for the contract's own."""

    def __init__(self, contract: Contract, product: Product | None = None) -> None:
        self._terms = terms_of([contract], product=product)[contract.pk]

    def changes_after(self, day: date) -> list[date]:
        """The days on which announced prices of the product start."""
        return [price.starts_on for price in self._terms.prices if price.starts_on > day]

    def sharing_changes_after(self, day: date) -> list[date]:
        """The days on which sharing starts or stops, or has another price."""
        days = {row.starts_on for row in (*self._terms.sharing, *self._terms.taxes)}

        def price(on: date) -> Decimal | None:
            return member.price if (member := self._terms.sharing_on(on)) else None

        return [on for on in sorted(days) if on > day and price(on) != price(on - DAY)]

    def prices_on(self, day: date) -> Iterator[UnitPrice]:
        """In the order of an invoice. A tax per unit is in the rates, and not listed itself."""
        if (part := self._part(day)) is None:
            return
        pricing = pricing_of(self._terms)
        charges = {each.type: price for each in USAGE_CHARGES if (price := each.price(part))}
        taxes = sum(charges.pop(of) for of in list(charges) if of.group == Group.TAXES)
        charges |= {line.type: line.price or Decimal() for line in part.fixed}
        prices: dict[LineType, Decimal] = dict(pricing.prices(part)) | charges
        for of in sorted(prices, key=lambda each: each.place):
            taxed = prices[of] + (
                taxes if of in pricing.rates.values() or of.counts is Counts.TAKEN else 0
            )
            gross = taxed * (1 + part.vat_rate(of))
            yield UnitPrice(of.kind, prices[of], gross, is_per_day=of.counts is Counts.DAYS)

    def quarters_of(self, day: date) -> list[QuarterPrice]:
        """For a dynamic product. Empty while the market has no price at all for the day."""
        period, part = Period.day(day), self._part(day)
        prices = market.market_prices(period)
        if prices.missing.all() or part is None:
            return []
        on_top, vat = next(self.prices_on(day)).gross, 1 + part.tax.vat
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

    def _part(self, day: date) -> Part | None:
        if not self._terms.prices or not self._terms.taxes:
            return None
        return parts_of(self._terms.for_estimates(), Period.day(day))[0]
