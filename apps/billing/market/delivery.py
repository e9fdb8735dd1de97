"""What any delivery of prices must satisfy, whatever its format."""

from datetime import datetime, timedelta
from decimal import Decimal

from apps.billing.market.queries import QUARTER
from kestrel.core.limits import PRICE_FILE_YEARS
from kestrel.core.refusals import Refusal

# Euros per MWh, by the start of their quarter hour in UTC.
Prices = dict[datetime, Decimal]

HIGHEST_PRICE = 100_000


class BadPrices(Refusal):
    pass


def check_span(span: timedelta) -> None:
    if span > timedelta(days=366 * PRICE_FILE_YEARS.most):
        raise BadPrices(str(PRICE_FILE_YEARS))


def quarters(start: datetime, length: timedelta, price: Decimal) -> list[datetime]:
    """The quarter hours that a price holds for."""
    if start.minute % 15 or start.second or start.microsecond:
        raise BadPrices(f"{start.isoformat()} is not the start of a quarter hour.")
    if not price.is_finite() or not -HIGHEST_PRICE <= price <= HIGHEST_PRICE:
        raise BadPrices(f"{price} at {start.isoformat()} is not a price in euros per MWh.")
    if price and price.adjusted() < -30:
        raise BadPrices(f"The price at {start.isoformat()} has too many decimals.")
    return [start + QUARTER * number for number in range(length // QUARTER)]
