"""Where every line is priced."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from msgspec import Struct

from apps.billing.rating.lines import ZERO, Line, LineKind, Rating
from apps.billing.rating.netting import Bucket, net
from apps.billing.rating.parts import Part, parts_of
from apps.billing.rating.sums import PRICE_SCALE, Sums, added
from apps.billing.rating.terms import CannotRate, Terms
from kestrel.core.money import rounded
from kestrel.core.periods import Period

MILLI = Decimal("0.001")
VALUE_IN_EUROS = MILLI / PRICE_SCALE

Exact = Decimal | Fraction


class NoFeedInPrice(CannotRate):
    pass


class AboveLastBand(CannotRate):
    pass


class _Usage(Struct):
    """A part, and what was used in it."""

    part: Part
    spans: list[tuple[Period, Sums]]
    sums: Sums
    buckets: list[Bucket]
    places: int

    @property
    def exported(self) -> Decimal:
        return self.sums.exported * MILLI

    @property
    def taxed(self) -> Decimal:
        return sum([bucket.imported for bucket in self.buckets], ZERO)

    def line(
        self,
        kind: LineKind,
        quantity: Exact,
        amount: Exact,
        price: Decimal | None = None,
        *,
        band: int = 0,
        with_vat: bool = True,
    ) -> Iterator[Line]:
        """Nothing for a quantity of zero."""
        if quantity:
            days, vat = self.part.period, self.part.tax.vat if with_vat else ZERO
            quantity, amount = rounded(quantity, 3), rounded(amount, self.places)
            yield Line(kind, days.start, days.end, quantity, amount, vat, price, band)


def rate(terms: Terms, period: Period, usage: Mapping[Period, Sums], *, places: int = 2) -> Rating:
    """`usage` has the sums of each of the period's spans. More `places` are for charts."""
    used = [_usage(terms, part, usage, places) for part in parts_of(terms, period)]
    netted = [each for each in used if each.part.tax.netting]
    dynamic = terms.pricing == "dynamic"
    surplus = net([b for each in netted for b in each.buckets], dearest_first=not dynamic)
    offered = sum([each.exported for each in netted], ZERO)
    taxed = sum([each.taxed for each in used], ZERO)

    lines: list[Line] = []
    for each in used:
        if dynamic:
            lines += _market_supply(each)
            lines += _market_feed_in(terms, each, surplus, offered)
        else:
            for bucket in each.buckets:
                volume = bucket.imported
                lines += each.line(bucket.kind, volume, volume * bucket.rate, bucket.rate)
            if not each.part.tax.netting:
                lines += _fixed_feed_in(terms, each, each.exported)
            elif each is netted[-1]:
                lines += _fixed_feed_in(terms, each, surplus)
        if cost := each.part.price.feed_in_cost:
            lines += each.line(LineKind.FEED_IN_COST, each.exported, each.exported * cost, cost)
        lines += each.part.fixed
        lines += _energy_tax(terms, each, taxed)

    provisional = {each.part.tax.starts_on for each in used if each.part.tax.provisional}
    warnings = [f"The tax row of {day} is provisional." for day in sorted(provisional)]
    return Rating(sorted(lines, key=lambda line: line.key), warnings)


def _usage(terms: Terms, part: Part, usage: Mapping[Period, Sums], places: int) -> _Usage:
    start, end = part.period.start, part.period.end
    spans = [(days, sums) for days, sums in usage.items() if start <= days.start < end]
    sums = added([sums for _, sums in spans])
    imported, exported = sums.imported * MILLI, sums.exported * MILLI
    if terms.gas_factors:
        imported = MILLI * sum(each.imported * terms.factor_on(days.start) for days, each in spans)
    if terms.pricing == "dual":
        low_in, low_out = sums.imported_off_peak * MILLI, sums.exported_off_peak * MILLI
        normal, off_peak = part.price.rates
        buckets = [
            Bucket(LineKind.SUPPLY_NORMAL, normal, imported - low_in, exported - low_out),
            Bucket(LineKind.SUPPLY_OFF_PEAK, off_peak, low_in, low_out),
        ]
    else:
        buckets = [Bucket(LineKind.SUPPLY, part.price.rates[0], imported, exported)]
    return _Usage(part, spans, sums, buckets, places)


def _fixed_feed_in(terms: Terms, used: _Usage, volume: Decimal) -> Iterator[Line]:
    if not volume:
        return
    price, share = used.part.price, used.part.tax.feed_in_minimum
    floor = share * max(price.rates) if share else None
    paid = max((each for each in (price.feed_in, floor) if each is not None), default=None)
    if paid is None:
        raise NoFeedInPrice(
            f"{volume} kWh of export is to be paid for {used.part.period},"
            " and the product has no feed-in price (feedIn)."
        )
    yield from used.line(
        LineKind.FEED_IN, volume, -volume * paid, -paid, with_vat=not terms.household
    )


def _market_supply(used: _Usage) -> Iterator[Line]:
    volume, markup = used.sums.imported * MILLI, used.part.price.rates[0]
    yield from used.line(LineKind.SUPPLY_MARKET, volume, used.sums.import_value * VALUE_IN_EUROS)
    yield from used.line(LineKind.MARKUP, volume, volume * markup, markup)


def _market_feed_in(
    terms: Terms, used: _Usage, surplus: Decimal, offered: Decimal
) -> Iterator[Line]:
    """`offered` is the export of all netting parts, and `surplus` what netting left of it."""
    volume: Exact = used.exported
    if not volume:
        return
    value: Exact
    if not used.part.tax.netting:
        value = sum(max(_earned(used.part, month), ZERO) for month in _months(used.spans)) + ZERO
    elif not surplus:
        yield from used.line(LineKind.FEED_IN_NETTED, volume, -_earned(used.part, used.sums))
        return
    else:
        volume, value = Fraction(volume), Fraction(_earned(used.part, used.sums))
        share = 1 - Fraction(surplus) / Fraction(offered)
        yield from used.line(LineKind.FEED_IN_NETTED, volume * share, -value * share)
        volume, value = volume * (1 - share), value * (1 - share)
    yield from used.line(LineKind.FEED_IN, volume, -value, with_vat=not terms.household)


def _months(spans: Sequence[tuple[Period, Sums]]) -> list[Sums]:
    months: dict[int, list[Sums]] = {}
    for days, sums in spans:
        months.setdefault(days.start.month, []).append(sums)
    return [added(month) for month in months.values()]


def _earned(part: Part, sums: Sums) -> Decimal:
    """The export's market value, with the floored intervals paid at the minimum."""
    value = sums.export_value * VALUE_IN_EUROS
    if share := part.tax.feed_in_minimum:
        low = sums.floored_value * VALUE_IN_EUROS
        value += share * (low + sums.floored * MILLI * part.price.rates[0]) - low
    return value


def _energy_tax(terms: Terms, used: _Usage, total: Decimal) -> Iterator[Line]:
    """The period's whole volume runs through the bands, and the part takes its share of each."""
    volume, part = used.taxed, used.part
    if not volume:
        return
    if total <= part.limits[0]:
        rate = part.tax.bands[0].rate
        yield from used.line(LineKind.ENERGY_TAX, volume, volume * rate, rate, band=1)
        return
    if total > part.limits[-1]:
        raise AboveLastBand(
            f"{rounded(total, 3)} {terms.unit} is above the last energy tax band,"
            f" which ends at {rounded(part.limits[-1], 3)} for these days."
        )
    whole, below = Fraction(total), Fraction(0)
    for number, (band, limit) in enumerate(zip(part.tax.bands, part.limits, strict=True), 1):
        within = (min(whole, limit) - below) * Fraction(volume) / whole
        amount = within * Fraction(band.rate)
        yield from used.line(LineKind.ENERGY_TAX, within, amount, band.rate, band=number)
        below = min(whole, limit)
