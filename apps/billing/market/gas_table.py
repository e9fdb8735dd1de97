"""Gas prices as a CSV file or a workbook, with a row per gas day."""

from datetime import date, time
from decimal import Decimal

from django.utils import timezone

from apps.billing.market.delivery import BadPrices, check_span
from apps.billing.market.queries import GAS_DAY_STARTS
from kestrel.core.tables import BadRow, Layout, Row, headed, read_tables
from kestrel.core.uploads import Upload

LAYOUT = Layout(
    name="gas prices",
    needs=headed("start|gas day|date"),
    needs_one_of=headed("eur_per_m3|EUR/m3|EUR/m³", "eur_per_mwh|EUR/MWh"),
)
# A Dutch m³ of gas is by definition 35.17 MJ, and the market rounds that to 9.7694 kWh.
MWH_PER_M3 = Decimal("0.0097694")
# In euros per m³: more than this is a price per MWh, or in cents.
HIGHEST_PRICE = 15


def read_gas_table(upload: Upload) -> dict[date, Decimal]:
    """In euros per m³. All or nothing."""
    prices: dict[date, Decimal] = {}
    for _, table in read_tables(upload, [LAYOUT]):
        for row in table:
            try:
                row.check_width()
                day, price = _gas_day(row), _price(row)
                if prices.setdefault(day, price) != price:
                    raise BadRow(f"an earlier row has another price for {day}.")
            except BadRow as refusal:
                raise type(refusal)(f"{table.place(row.number)}: {refusal}") from None
    if not prices:
        raise BadPrices("The file has no prices below its header.")
    check_span(max(prices) - min(prices))
    return prices


def _gas_day(row: Row) -> date:
    """A spreadsheet gives a date as its midnight."""
    start = row.moment("start")
    local = timezone.localtime(start) if start.tzinfo else start
    if local.time() not in (time(), GAS_DAY_STARTS):
        raise BadRow(f"a gas day is a date, or starts at 06:00 local time; this is {local:%H:%M}.")
    return local.date()


def _price(row: Row) -> Decimal:
    if row.has("eur_per_m3") or "eur_per_mwh" not in row.table:
        price = row.decimal("eur_per_m3", "EUR")
    else:
        price = row.decimal("eur_per_mwh", "EUR/MWh") * MWH_PER_M3
    if abs(price) > HIGHEST_PRICE or (price and price.adjusted() < -30):
        raise BadRow(f"{price} euros per m³ is no price of gas. Is it in another unit?")
    return price
