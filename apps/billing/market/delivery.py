"""What any delivery of prices must satisfy, whatever its format."""

from datetime import datetime, timedelta
from decimal import Decimal

from apps.billing.market.queries import QUARTER
from kestrel.core.refusals import Refusal

# Euros per MWh, by the start of their quarter hour in UTC.
Prices = dict[datetime, Decimal]

MOST_YEARS = 10
HIGHEST_PRICE = 100_000


class BadPrices(Refusal):
    pass


def check_span(span: timedelta) -> None:
    if span > timedelta(days=366 * MOST_YEARS):
        raise BadPrices(f"The file spans more than {MOST_YEARS} years. Split it.")


def quarters(start: datetime, length: timedelta, price: Decimal) -> list[datetime]:
    """The quarter hours that a price holds for."""
    if start.minute % 15 or start.second or start.microsecond:
        raise BadPrices(f"{start.isoformat()} is not the start of a quarter hour.")
    if not price.is_finite() or not -HIGHEST_PRICE <= price <= HIGHEST_PRICE:
        raise BadPrices(f"{price} at {start.isoformat()} is not a price in euros per MWh.")
    if price and price.adjusted() < -30:
        raise BadPrices(f"The price at {start.isoformat()} has too many decimals.")
    return [start + QUARTER * number for number in range(length // QUARTER)]
