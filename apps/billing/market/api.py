from datetime import datetime, timedelta
from decimal import Decimal
from typing import Annotated

from django.http import HttpRequest
from django.utils import timezone
from ninja import Query, Router

from apps.billing.market import operations, queries
from kestrel.core.paging import Page
from kestrel.core.periods import Period
from kestrel.core.schema import Day, Schema
from kestrel.core.uploads import FILE_BODY, upload_of

router = Router(tags=["Market prices"], by_alias=True)

PAGE = timedelta(days=31)


class PriceOutcome(Schema):
    """Counts quarter hours."""

    accepted: int
    duplicates: int
    corrected: int
    version: int
    warnings: list[str]


class MarketPrice(Schema):
    start: datetime
    eur_per_mwh: Decimal


@router.post("/market-prices", response=PriceOutcome, openapi_extra=FILE_BODY)
def upload_prices(request: HttpRequest) -> operations.PriceOutcome:
    """An ENTSO-E A44 document, or a table with `start,eur_per_mwh`. All or nothing."""
    with upload_of(request) as upload:
        return operations.import_prices(upload, now=timezone.now())


@router.get("/market-prices", response=Page[MarketPrice])
def list_prices(
    request: HttpRequest,
    start: Annotated[Day, Query(alias="from")],
    to: Day,
    after: Day | None = None,
) -> Page[MarketPrice]:
    """The quarter hours that have a price, 31 days to a page."""
    start = after or start
    period = Period(start, min(to, start + PAGE))
    known = queries.market_prices(period).known()
    return Page[MarketPrice](
        items=[MarketPrice(start=at, eur_per_mwh=price) for at, price in known],
        next=str(period.end) if period.end < to else None,
    )
