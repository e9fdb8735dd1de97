"""The store counts in Wh and litres; people read kWh and m³."""

from decimal import ROUND_HALF_UP, Decimal

from apps.contracts.models import Commodity


def in_thousandths(amount: Decimal) -> int:
    return int(amount.scaleb(3).to_integral_value(ROUND_HALF_UP))


def unit_of(commodity: str) -> str:
    return "m³" if commodity == Commodity.GAS else "kWh"
