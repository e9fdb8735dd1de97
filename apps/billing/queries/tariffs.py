"""A contract's prices, bare and as the customer pays them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from itertools import count

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from apps.billing.market import queries as market
from apps.billing.queries.terms import terms_of, windows_of
from apps.billing.rating.charges import usage_charges
from apps.billing.rating.extras import kind_of, vat_rate_of, with_extras
from apps.billing.rating.kinds import LINE_TYPES, Counts, Group, LineKind
from apps.billing.rating.lines import ZERO, label_of
from apps.billing.rating.parts import parts_of
from apps.billing.rating.pricings import Rate, pricing_of
from apps.billing.rating.sums import Sums
from apps.billing.rating.terms import Extra
from apps.billing.rating.usage import Part, Usage
from apps.billing.rating.windows import Window, names_of, places_in, window_label
from apps.contracts.models import Contract, Product
from apps.metering.queries import QUARTER
from kestrel.core import notation
from kestrel.core.money import rounded
from kestrel.core.periods import DAY, Period


@dataclass(frozen=True)
class UnitPrice:
    """`gross` has VAT, and for usage also the energy tax of the first band."""

    kind: LineKind
    bare: Decimal
    gross: Decimal
    is_per_day: bool = False
    # Of a window's rate: its name, and its times unless it is the rate outside all windows.
    name: str = ""
    window: Window | None = None

    @property
    def label(self) -> str:
        return label_of(LINE_TYPES[self.kind], self.name)


@dataclass(frozen=True)
class ExtraPrice:
    """An extra or a discount, in the active language."""

    extra: Extra
    unit: str
    vat_rate: Decimal

    @property
    def label(self) -> str:
        return self.extra.text

    @property
    def bare(self) -> str:
        return self._worded(ZERO)

    @property
    def gross(self) -> str:
        return self._worded(self.vat_rate)

    @property
    def amount(self) -> str:
        """With VAT, and without words."""
        return kind_of(self.extra.kind).amount(self.extra, self.vat_rate)

    def _worded(self, vat_rate: Decimal) -> str:
        extra, kind = self.extra, kind_of(self.extra.kind)
        amount, first = kind.amount(extra, vat_rate), notation.day(extra.starts_on)
        text = str(kind.wording) % {"amount": amount, "unit": self.unit, "day": first}
        if extra.ends_on is None:
            return text
        last = notation.day(extra.ends_on - DAY)
        return _("%(price)s, up to and including %(day)s") % {"price": text, "day": last}


@dataclass(frozen=True)
class QuarterPrice:
    starts_at: datetime
    market: Decimal | None
    gross: Decimal | None
    window: str = ""


class Tariff:
    """`product` stands in for the contract's own."""

    def __init__(self, contract: Contract, product: Product | None = None) -> None:
        self._terms = terms_of([contract], product=product)[contract.pk]

    def changes_after(self, day: date) -> list[date]:
        """The days on which announced prices of the product start, or a lasting extra changes."""
        days = {price.starts_on for price in self._terms.prices}
        days.update(*(extra.days for extra in self._terms.extras if not extra.is_once))
        return sorted(each for each in days if each > day)

    def sharing_changes_after(self, day: date) -> list[date]:
        """The days on which sharing starts or stops, or has another price."""

        def price(on: date) -> Decimal | None:
            return member.price if (member := self._terms.sharing_on(on)) else None

        return [on for on in self._terms.sharing_edges if on > day and price(on) != price(on - DAY)]

    def prices_on(self, day: date) -> Iterator[UnitPrice]:
        """In the order of an invoice. A tax per unit is in the rates, and not listed itself."""
        if (part := self._part(day)) is None:
            return
        own, taxes = list(pricing_of(self._terms).prices(part)), _taxes_per_unit(part)
        supply = {rate.type for rate in own if rate.type.counts is not Counts.EXPORT}
        charges = [
            Rate(each.type, price)
            for each in usage_charges()
            if each.type.group != Group.TAXES and (price := each.price(part))
        ]
        charges += [Rate(line.type, line.price or Decimal()) for line in part.fixed]
        windows = {window.name: window for window in self._terms.windows}
        for of, price, name in sorted(own + charges, key=lambda each: each.type.place):
            gross = (price + (taxes if of in supply or of.counts is Counts.TAKEN else 0)) * (
                1 + part.vat_rate(of)
            )
            window = windows.get(name) if of in supply else None
            yield UnitPrice(of.kind, price, gross, of.counts is Counts.DAYS, name, window)

    def shared_price_on(self, day: date) -> Decimal | None:
        """What a kWh from the sharing group costs in all, as `quarters_of` has the others."""
        if (part := self._part(day)) is None or not (member := self._terms.sharing_on(day)):
            return None
        gross = (member.price + _taxes_per_unit(part)) * (1 + part.tax.vat)
        return gross + rounded(with_extras(part, Fraction(), vat=True), 12)

    def extras_on(self, day: date) -> list[ExtraPrice]:
        """The extras and discounts of that day, and those that are due once after it."""
        if (part := self._part(day)) is None:
            return []
        return [
            ExtraPrice(each, self._terms.unit, vat_rate_of(part, each))
            for each in self._terms.extras
            if (each.starts_on >= day if each.is_once else each.holds_on(day))
        ]

    def quarters_of(self, day: date) -> list[QuarterPrice]:
        """For prices by time. Empty while the market has no price at all for the day."""
        period, pricing = Period.day(day), pricing_of(self._terms)
        if (part := self._part(day)) is None:
            return []
        span, places = pricing.span(part, period), places_in(period, self._terms.windows).tolist()
        bare: list[Decimal | None] = [None] * len(places)
        if span.dynamic:
            prices = market.market_prices(period, gas=span.gas)
            if prices.missing.all():
                return []
            for slot in np.flatnonzero(~prices.missing).tolist():
                bare[slot] = Decimal(int(prices.values[slot])) / market.SCALE
        buckets = pricing.buckets(Usage(part, [], Sums(), ZERO, ZERO))
        taxes = _taxes_per_unit(part) * (1 + part.tax.vat)

        def quarter(slot: int, place: int, price: Decimal | None) -> QuarterPrice:
            bucket, gross = buckets[place], None
            if price is not None or not span.dynamic:
                rate = Fraction(bucket.rate + (price or 0))
                gross = rounded(with_extras(part, rate, vat=True), 12) + taxes
            name = bucket.detail.name and window_label(bucket.detail.name)
            return QuarterPrice(period.starts_at + QUARTER * slot, price, gross, name)

        return list(map(quarter, count(), places, bare))

    def _part(self, day: date) -> Part | None:
        if not self._terms.prices or not self._terms.taxes:
            return None
        return parts_of(self._terms.for_estimates(), Period.day(day))[0]


def window_masks(product: Product, period: Period) -> dict[str, NDArray[np.bool_]]:
    """The quarter-hours of each rate, by what customers call it. Empty without windows."""
    windows = windows_of([product]).get(product.code, ())
    return {
        window_label(name): places_in(period, windows) == place
        for place, name in enumerate(names_of(windows))
    }


def _taxes_per_unit(part: Part) -> Decimal:
    taxes = [each.price(part) for each in usage_charges() if each.type.group == Group.TAXES]
    return sum(filter(None, taxes), ZERO)
