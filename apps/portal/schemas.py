"""The answers of the usage, costs and customer routes. Volumes have three decimals."""

from datetime import date, datetime
from decimal import Decimal

from pydantic import Field

from apps.contracts.schemas import CustomerOut
from apps.portal.zooms import Resolution
from kestrel.core.schema import Schema


class Totals(Schema):
    import_: Decimal = Field(alias="import")
    export: Decimal


class UsagePoint(Schema):
    start: datetime
    import_: Decimal | None = Field(alias="import", description="Null in a gap")
    export: Decimal | None = Field(description="Null in a gap")
    missing_intervals: int
    estimated_intervals: int
    complete: bool = Field(description="False while any of its quarter-hours is not there")


class EstimatedPoint(Totals):
    start: datetime


class EstimatesBeyond(Schema):
    totals: Totals
    intervals: int
    points: list[EstimatedPoint]


class UsageOut(Schema):
    ean: str
    unit: str
    from_: date = Field(alias="from")
    to: date
    resolution: Resolution
    usage_up_to: datetime | None = Field(
        description="The end of the latest processed interval, estimates aside. Figures stop there"
    )
    totals: Totals
    missing_intervals: int = Field(
        description="Quarter-hours before `usageUpTo` that lack one of the connection's directions"
    )
    estimated_intervals: int
    points: list[UsagePoint]
    estimates_beyond: EstimatesBeyond = Field(description="After `usageUpTo`; in no other figure")


class CostPointOut(Schema):
    start: datetime
    cost: Decimal


class CaveatOut(Schema):
    code: str = Field(description="That of the hold which an invoice for these days would get")
    detail: str


class CostsOut(Schema):
    """In euros, with tax and VAT."""

    contract: str
    from_: date = Field(alias="from")
    to: date
    resolution: Resolution
    costs_up_to: datetime | None = Field(description="Where the figures stop; null without any")
    total: Decimal
    points: list[CostPointOut]
    caveats: list[CaveatOut]


class CustomerWithUsage(CustomerOut):
    usage_up_to: datetime | None = Field(
        description="The oldest among their current connections, within their contracts' days"
    )
