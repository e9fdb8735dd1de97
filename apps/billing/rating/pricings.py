"""A class for each way to price energy: what it needs of a product, and the lines that it gives."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from apps.billing.rating import kinds
from apps.billing.rating.kinds import Counts, LineType
from apps.billing.rating.lines import PLAIN, ZERO, Detail
from apps.billing.rating.sums import PRICE_SCALE, Span, Sums, added
from apps.billing.rating.terms import CannotRate, Price, Terms
from apps.billing.rating.usage import MILLI, Bucket, Netting, Part, Usage
from apps.billing.rating.windows import Window, names_of
from apps.contracts.models import NAMED, PRICINGS, Commodity, PricingRules
from kestrel.core.periods import Period

VALUE_IN_EUROS = MILLI / PRICE_SCALE
BY_GAS_DAY = Detail(variant=kinds.SUPPLY_GAS_MARKET.variant)


class NoFeedInPrice(CannotRate):
    pass


class Rate(NamedTuple):
    """Per unit and without VAT."""

    type: LineType
    price: Decimal
    # Of its window.
    name: str = ""


@dataclass(frozen=True, kw_only=True)
class Pricing(PricingRules, ABC):
    """Making one declares it, to contracts too."""

    # The kind of line that each of a price's amounts is the rate of.
    rates: Mapping[str, LineType]

    def __post_init__(self) -> None:
        PRICINGS.declare(self.name, self)

    def span(self, part: Part, days: Period) -> Span:
        return Span(days, part.terms.off_peak_from if self.has_off_peak else None)

    def buckets(self, used: Usage) -> list[Bucket]:
        """Each rate with the energy that it counts."""
        buckets = []
        for name, of in self.rates.items():
            imported, exported = used.imported, used.exported
            if of.counts is not Counts.IMPORT:
                low = used.sums.imported_off_peak * MILLI, used.sums.exported_off_peak * MILLI
                rest = imported - low[0], exported - low[1]
                imported, exported = low if of.counts is Counts.OFF_PEAK_IMPORT else rest
            buckets.append(Bucket(of, used.part.price[name], imported, exported))
        return buckets

    def prices(self, part: Part) -> Iterator[Rate]:
        """Those that are known beforehand."""
        return (Rate(of, part.price[name]) for name, of in self.rates.items())

    def workings(self, used: Usage) -> Iterator[tuple[Rate, Decimal]]:
        """The prices and volumes within a line that has no one price, for an invoice to state."""
        return iter(())

    @abstractmethod
    def charge(self, used: Usage, netting: Netting) -> None:
        """Adds the lines for the part's import and export."""


class FixedRates(Pricing):
    """Export comes off the import, and what is left of either has a price."""

    def charge(self, used: Usage, netting: Netting) -> None:
        for bucket in used.buckets:
            volume, rate = bucket.imported, bucket.rate
            used.charge(bucket.type, volume, volume * rate, rate, 0, bucket.detail)
        surplus = netting.surplus if used is netting.last else ZERO
        if volume := surplus if used.part.tax.netting else used.exported:
            self.pay(used, volume)

    def pay(self, used: Usage, volume: Decimal) -> None:
        if (paid := self.feed_in_price(used.part)) is None:
            raise NoFeedInPrice(
                f"{volume} kWh of export is to be paid for {used.part.period},"
                " and the product has no feed-in price."
            )
        used.charge(kinds.FEED_IN, volume, -volume * paid, -paid)

    def prices(self, part: Part) -> Iterator[Rate]:
        yield from super().prices(part)
        if not part.terms.gas and (paid := self.feed_in_price(part)):
            yield Rate(kinds.FEED_IN, -paid)

    def feed_in_price(self, part: Part) -> Decimal | None:
        share = part.tax.feed_in_minimum
        floor = share * max(part.price[name] for name in self.rates) if share else None
        return max((x for x in (part.price.get("feed_in"), floor) if x is not None), default=None)


class WindowRates(FixedRates):
    """Each window is a bucket. Export earns at least a share of the rate of its own window."""

    def span(self, part: Part, days: Period) -> Span:
        return Span(days, windows=part.terms.windows)

    def buckets(self, used: Usage) -> list[Bucket]:
        rates = _window_rates(used.part.terms.windows, used.part.price)
        volumes = [each * MILLI for each in used.sums.windows] or [ZERO, ZERO] * (len(rates) - 1)
        volumes += [used.imported - sum(volumes[::2]), used.exported - sum(volumes[1::2])]
        return [
            Bucket(kinds.SUPPLY_WINDOW, rate, imported, exported, detail)
            for (detail, rate), imported, exported in zip(
                rates, volumes[::2], volumes[1::2], strict=True
            )
        ]

    def pay(self, used: Usage, volume: Decimal) -> None:
        """A surplus after netting is spread over the windows as the part's own export is."""
        if (paid := self._paid(used.part)) is None:
            super().pay(used, volume)
            return
        weights = [bucket.exported for bucket in used.buckets]
        weights[-1] += not any(weights)
        value = sum((weight * price for weight, price in zip(weights, paid, strict=True)), ZERO)
        share = Fraction(volume) / Fraction(sum(weights))
        used.charge(kinds.FEED_IN, volume, -Fraction(value) * share, None)

    def prices(self, part: Part) -> Iterator[Rate]:
        for detail, rate in _window_rates(part.terms.windows, part.price):
            yield Rate(kinds.SUPPLY_WINDOW, rate, detail.name)
        if paid := self._paid(part):
            for name, price in zip(names_of(part.terms.windows), paid, strict=True):
                yield Rate(kinds.FEED_IN, -price, name)
        elif alike := self.feed_in_price(part):
            yield Rate(kinds.FEED_IN, -alike)

    def workings(self, used: Usage) -> Iterator[tuple[Rate, Decimal]]:
        if (paid := self._paid(used.part)) and not used.part.tax.netting:
            for bucket, price in zip(self.buckets(used), paid, strict=True):
                yield Rate(kinds.FEED_IN, -price, bucket.detail.name), bucket.exported

    def feed_in_price(self, part: Part) -> Decimal | None:
        """Where all windows earn the same."""
        return self._floored(part)[0] if part.tax.feed_in_minimum else part.price.get("feed_in")

    def _paid(self, part: Part) -> list[Decimal] | None:
        """What each window's export earns, where that differs."""
        paid = self._floored(part) if part.tax.feed_in_minimum else []
        return paid if len(set(paid)) > 1 else None

    def _floored(self, part: Part) -> list[Decimal]:
        own, share = part.price.get("feed_in") or ZERO, part.tax.feed_in_minimum or ZERO
        return [max(own, share * rate) for _, rate in _window_rates(part.terms.windows, part.price)]


@lru_cache(maxsize=1024)
def _window_rates(windows: tuple[Window, ...], price: Price) -> list[tuple[Detail, Decimal]]:
    return [(Detail(at, name), price[NAMED + name]) for at, name in enumerate(names_of(windows))]


class MarketPrices(Pricing):
    """Each interval has its own price, in both directions, so only the energy tax is netted."""

    def span(self, part: Part, days: Period) -> Span:
        share = part.tax.feed_in_minimum
        floor = (share, part.price["markup"]) if share else None
        return Span(days, dynamic=True, floor=floor, gas=part.terms.gas)

    def charge(self, used: Usage, netting: Netting) -> None:
        volume, markup = used.imported, used.part.price["markup"]
        detail = BY_GAS_DAY if used.part.terms.gas else PLAIN
        used.charge(kinds.SUPPLY_MARKET, volume, self._bought(used), None, 0, detail)
        used.charge(kinds.MARKUP, volume, volume * markup, markup)
        if not used.exported:
            return
        if not used.part.tax.netting:
            earned = [max(self._earned(used.part, month), ZERO) for month in _months(used.spans)]
            used.charge(kinds.FEED_IN, used.exported, -sum(earned, ZERO), None)
        elif not netting.surplus:
            value = self._earned(used.part, used.sums)
            used.charge(kinds.FEED_IN_NETTED, used.exported, -value, None)
        else:
            exported, worth = Fraction(used.exported), Fraction(self._earned(used.part, used.sums))
            left = Fraction(netting.surplus) / Fraction(netting.exported)
            for of, share in [(kinds.FEED_IN_NETTED, 1 - left), (kinds.FEED_IN, left)]:
                used.charge(of, exported * share, -worth * share, None)

    def _bought(self, used: Usage) -> Decimal:
        """The market value of the import, which for gas is that of the corrected m³."""
        terms = used.part.terms
        if not terms.gas_factors:
            return used.sums.import_value * VALUE_IN_EUROS
        values = (sums.import_value * terms.factor_on(days.start) for days, sums in used.spans)
        return sum(values, ZERO) * VALUE_IN_EUROS

    def _earned(self, part: Part, sums: Sums) -> Decimal:
        """The export's market value, with the floored intervals paid at the minimum."""
        value = sums.export_value * VALUE_IN_EUROS
        if share := part.tax.feed_in_minimum:
            low = sums.floored_value * VALUE_IN_EUROS
            value += share * (low + sums.floored * MILLI * part.price["markup"]) - low
        return value


def _months(spans: Collection[tuple[Period, Sums]]) -> Iterator[Sums]:
    for _, month in groupby(sorted(spans), key=lambda span: span[0].start.month):
        yield added(sums for _, sums in month)


def pricing_of(terms: Terms) -> Pricing:
    pricing = PRICINGS[terms.pricing]
    assert isinstance(pricing, Pricing)
    return pricing


FixedRates(
    name="single",
    label="Single",
    commodities=[Commodity.ELECTRICITY, Commodity.GAS],
    rates={"rate": kinds.SUPPLY},
    follows_market=False,
    has_off_peak=False,
)
FixedRates(
    name="dual",
    label="Dual",
    commodities=[Commodity.ELECTRICITY],
    rates={"normal": kinds.SUPPLY_NORMAL, "off_peak": kinds.SUPPLY_OFF_PEAK},
    follows_market=False,
    has_off_peak=True,
)
MarketPrices(
    name="dynamic",
    label="Dynamic",
    commodities=[Commodity.ELECTRICITY, Commodity.GAS],
    rates={"markup": kinds.MARKUP},
    follows_market=True,
    has_off_peak=False,
)
WindowRates(
    name="windows",
    label="Windows",
    commodities=[Commodity.ELECTRICITY],
    rates={},
    follows_market=False,
    has_off_peak=False,
    has_windows=True,
)
