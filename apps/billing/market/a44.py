"""ENTSO-E's price document (IEC 62325-451-3, type A44)."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal, InvalidOperation

from apps.billing.market.delivery import BadPrices, Prices, check_span, quarters
from kestrel.core.xml import Element, text_at

ZONES = {"NL": "10YNL----------L", "BE": "10YBE----------2", "DE-LU": "10Y1001A1001A82H"}
STEPS = {"PT15M": 15, "PT30M": 30, "PT60M": 60, "PT1H": 60}
DAY_AHEAD = "A01"
VARIABLE_BLOCKS = "A03"  # a curve type

# The coupled auction traded hours until then, and has traded quarter hours since.
QUARTERS_SINCE = datetime(2025, 9, 30, 22, tzinfo=UTC)


class NoPrices(BadPrices):
    """The platform answered with a reason in place of prices."""


class WrongZone(BadPrices):
    pass


def eic_of(zone: str) -> str:
    return ZONES.get(zone.upper(), zone)


def read_a44(root: Element, *, zone: str) -> Prices:
    if root.tag == "Acknowledgement_MarketDocument":
        reasons = "; ".join(text_at(reason, "text") for reason in root.iter("Reason"))
        raise NoPrices(f"ENTSO-E sent no prices, but this reason: {reasons}")
    if root.tag != "Publication_MarketDocument" or text_at(root, "type") != "A44":
        raise BadPrices(f"This is a {root.tag!s} of type {text_at(root, 'type')!r}, not an A44.")

    periods = [period for series in _day_ahead(root, zone) for period in series.findall("Period")]
    check_span(sum((_instant(p, "end") - _instant(p, "start") for p in periods), timedelta()))
    offers: dict[datetime, dict[timedelta, Decimal]] = {}
    for period in periods:
        for start, step, price in _points(period):
            for quarter in quarters(start, step, price):
                if offers.setdefault(quarter, {}).setdefault(step, price) != price:
                    raise BadPrices(f"The document has two prices for {quarter.isoformat()}.")
    if not offers:
        raise BadPrices("The document has no prices of the day-ahead auction.")
    return {
        start: by_step[min(by_step) if start >= QUARTERS_SINCE else max(by_step)]
        for start, by_step in offers.items()
    }


def _day_ahead(root: Element, zone: str) -> Iterator[Element]:
    """Intraday auctions, and a zone's own second auction, come in the same document."""
    for series in root.findall("TimeSeries"):
        if (eic := text_at(series, "in_Domain.mRID")) != eic_of(zone):
            name = next((name for name, code in ZONES.items() if code == eic), "another zone")
            raise WrongZone(
                f"These are the prices of {name} ({eic}), and KESTREL_PRICE_ZONE is {zone}."
            )
        currency, unit = (text_at(series, f"{x}_Unit.name") for x in ("currency", "price_Measure"))
        if (currency.upper() or "EUR", unit.upper() or "MWH") != ("EUR", "MWH"):
            raise BadPrices(f"The prices are in {currency} per {unit}, not in EUR per MWH.")
        sequence = text_at(series, "classificationSequence_AttributeInstanceComponent.position")
        market = text_at(series, "contract_MarketAgreement.type")
        if sequence in ("", "1") and market in ("", DAY_AHEAD):
            yield series


def _points(period: Element) -> Iterator[tuple[datetime, timedelta, Decimal]]:
    """A position that is left out repeats the one before it in blocks, and is missing otherwise."""
    start, end = _instant(period, "start"), _instant(period, "end")
    if (resolution := text_at(period, "resolution")) not in STEPS:
        raise BadPrices(f"The resolution {resolution!r} is not one of {', '.join(STEPS)}.")
    step = timedelta(minutes=STEPS[resolution])
    where = f"The period from {start.isoformat()}"
    if end <= start or (end - start) % step:
        raise BadPrices(f"{where} is not a whole number of steps of {resolution}.")
    check_span(end - start)
    positions = range(1, (end - start) // step + 1)
    given: dict[int, Decimal] = {}
    for point in period.findall("Point"):
        position, amount = text_at(point, "position"), text_at(point, "price.amount")
        try:
            number, price = int(position), Decimal(amount)
        except (ValueError, InvalidOperation):
            raise BadPrices(f"{where} has {amount!r} as the price at {position!r}.") from None
        if number not in positions or number in given:
            raise BadPrices(f"{where} has position {number} twice, or outside its length.")
        given[number] = price
    if text_at(period, "../curveType") != VARIABLE_BLOCKS:
        yield from ((start + step * (n - 1), step, price) for n, price in given.items())
        return
    if 1 not in given:
        raise BadPrices(f"{where} has no price for its first position.")
    price = given[1]
    for number in positions:
        price = given.get(number, price)
        yield start + step * (number - 1), step, price


def _instant(period: Element, bound: str) -> datetime:
    text = text_at(period, f"timeInterval/{bound}")
    try:
        instant = datetime.fromisoformat(text)
    except ValueError:
        instant = None
    if not (instant and instant.tzinfo and 2000 <= instant.year < 2100):
        raise BadPrices(f"A period's {bound}, {text!r}, is not like 2026-01-31T23:00Z.")
    return instant.astimezone(UTC)
