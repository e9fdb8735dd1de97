from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Annotated

from django.http import HttpRequest
from django.utils import timezone
from ninja import Query, Router
from pydantic import Field

from apps.billing.market import operations, queries
from apps.billing.market.gas_table import MWH_PER_M3
from apps.contracts.models import Commodity
from kestrel.core.money import rounded
from kestrel.core.paging import Page
from kestrel.core.periods import Period
from kestrel.core.schema import Day, Schema
from kestrel.core.uploads import FILE_BODY, upload_of

router = Router(tags=["Market prices"], by_alias=True)

PAGE = timedelta(days=31)


class PriceOutcome(Schema):
    """Counts quarter hours, or gas days."""

    accepted: int
    duplicates: int
    corrected: int
    version: int
    warnings: list[str]


class MarketPrice(Schema):
    start: datetime
    eur_per_mwh: Decimal
    eur_per_m3: Decimal | None = Field(None, description="For gas only")


@router.post("/market-prices", response=PriceOutcome, openapi_extra=FILE_BODY)
def upload_prices(
    request: HttpRequest, commodity: Commodity = Commodity.ELECTRICITY
) -> operations.PriceOutcome:
    """An ENTSO-E A44 document, or a table with `start,eur_per_mwh`. All or nothing.

    For gas, a table with a row per gas day, and `eur_per_m3` or `eur_per_mwh`.
    """
    with upload_of(request) as upload:
        return operations.import_prices(upload, now=timezone.now(), commodity=commodity)


@router.get("/market-prices", response=Page[MarketPrice], exclude_unset=True)
def list_prices(
    request: HttpRequest,
    start: Annotated[Day, Query(alias="from")],
    to: Day,
    after: Day | None = None,
    commodity: Commodity = Commodity.ELECTRICITY,
) -> Page[MarketPrice]:
    """The quarter hours or gas days that have a price, 31 days to a page."""
    start = after or start
    period = Period(start, min(to, start + PAGE))
    if commodity == Commodity.GAS:
        items = [_of_gas(day, price) for day, price in queries.gas_prices(period).items()]
    else:
        known = queries.market_prices(period).known()
        items = [MarketPrice(start=at, eur_per_mwh=price) for at, price in known]
    return Page[MarketPrice](items=items, next=str(period.end) if period.end < to else None)


def _of_gas(day: date, price: Decimal) -> MarketPrice:
    per_mwh = rounded(Fraction(price) / Fraction(MWH_PER_M3), 3)
    return MarketPrice(start=queries.gas_day_start(day), eur_per_mwh=per_mwh, eur_per_m3=price)
