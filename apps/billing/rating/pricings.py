"""A class for each way to price energy: what it needs of a product, and the lines that it gives."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import groupby

from django.core.exceptions import ImproperlyConfigured

from apps.billing.rating import kinds
from apps.billing.rating.kinds import Counts, LineType
from apps.billing.rating.lines import ZERO
from apps.billing.rating.sums import PRICE_SCALE, Span, Sums, added
from apps.billing.rating.terms import CannotRate, Terms
from apps.billing.rating.usage import MILLI, Bucket, Netting, Part, Usage
from apps.contracts.models import PRICINGS, Commodity, PricingRules
from kestrel.core.periods import Period

VALUE_IN_EUROS = MILLI / PRICE_SCALE


class NoFeedInPrice(CannotRate):
    pass


@dataclass(frozen=True, kw_only=True)
class Pricing(PricingRules, ABC):
    """Making one declares it, to contracts too."""

    # The kind of line that each of a price's fields is the rate of.
    rates: Mapping[str, LineType]

    def __post_init__(self) -> None:
        if PRICINGS.setdefault(self.name, self) is not self:
            raise ImproperlyConfigured(f"The pricing {self.name} is declared twice.")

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

    def prices(self, part: Part) -> Iterator[tuple[LineType, Decimal]]:
        """Those that are known beforehand, per unit and without VAT."""
        return ((of, part.price[name]) for name, of in self.rates.items())

    @abstractmethod
    def charge(self, used: Usage, netting: Netting) -> None:
        """Adds the lines for the part's import and export."""


class FixedRates(Pricing):
    """Export comes off the import, and what is left of either has a price."""

    def charge(self, used: Usage, netting: Netting) -> None:
        for bucket in used.buckets:
            used.charge(bucket.type, bucket.imported, bucket.imported * bucket.rate, bucket.rate)
        surplus = netting.surplus if used is netting.last else ZERO
        if volume := surplus if used.part.tax.netting else used.exported:
            if (paid := self.feed_in_price(used.part)) is None:
                raise NoFeedInPrice(
                    f"{volume} kWh of export is to be paid for {used.part.period},"
                    " and the product has no feed-in price."
                )
            used.charge(kinds.FEED_IN, volume, -volume * paid, -paid)

    def prices(self, part: Part) -> Iterator[tuple[LineType, Decimal]]:
        yield from super().prices(part)
        if not part.terms.gas and (paid := self.feed_in_price(part)):
            yield kinds.FEED_IN, -paid

    def feed_in_price(self, part: Part) -> Decimal | None:
        share = part.tax.feed_in_minimum
        floor = share * max(part.price[name] for name in self.rates) if share else None
        return max((x for x in (part.price.get("feed_in"), floor) if x is not None), default=None)


class MarketPrices(Pricing):
    """Each interval has its own price, in both directions, so only the energy tax is netted."""

    def span(self, part: Part, days: Period) -> Span:
        share = part.tax.feed_in_minimum
        return Span(days, dynamic=True, floor=(share, part.price["markup"]) if share else None)

    def charge(self, used: Usage, netting: Netting) -> None:
        volume, markup = used.imported, used.part.price["markup"]
        used.charge(kinds.SUPPLY_MARKET, volume, used.sums.import_value * VALUE_IN_EUROS, None)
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


SINGLE = FixedRates(
    name="single",
    label="Single",
    commodities=[Commodity.ELECTRICITY, Commodity.GAS],
    rates={"rate": kinds.SUPPLY},
    follows_market=False,
    has_off_peak=False,
)
DUAL = FixedRates(
    name="dual",
    label="Dual",
    commodities=[Commodity.ELECTRICITY],
    rates={"normal": kinds.SUPPLY_NORMAL, "off_peak": kinds.SUPPLY_OFF_PEAK},
    follows_market=False,
    has_off_peak=True,
)
DYNAMIC = MarketPrices(
    name="dynamic",
    label="Dynamic",
    commodities=[Commodity.ELECTRICITY],
    rates={"markup": kinds.MARKUP},
    follows_market=True,
    has_off_peak=False,
)
