from decimal import Decimal
from typing import Literal

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Query, Router
from pydantic import BaseModel, Field
from pydantic.alias_generators import to_camel

from apps.billing.reports import catalogue
from apps.billing.reports.tables import Cell
from kestrel.core.paging import Page
from kestrel.core.periods import Period
from kestrel.core.schema import Day, Schema

router = Router(tags=["Reports"], by_alias=True)


class ReportName(Schema):
    name: str
    title: str
    explanation: str


class ReportQuery(BaseModel):
    start: Day = Field(alias="from")
    end: Day = Field(alias="to")
    format: Literal["json", "csv"] = "json"


class ReportOut(Page[dict[str, Cell]]):
    totals: dict[str, Decimal]


@router.get("/reports", response=Page[ReportName])
def list_reports(request: HttpRequest) -> Page[ReportName]:
    return Page(items=list(map(ReportName.model_validate, catalogue.TABLES)), next=None)


@router.get("/reports/{name}", response=ReportOut)
def get_report(
    request: HttpRequest, name: str, query: Query[ReportQuery]
) -> ReportOut | StreamingHttpResponse:
    """The whole report. For one with a row per customer or contract, CSV takes less memory."""
    table, period = catalogue.table(name), Period(query.start, query.end)
    if query.format == "csv":
        return table.csv(period)
    reading = table.read(period)
    return ReportOut(
        items=[{to_camel(key): cell for key, cell in each.items()} for each in reading.records],
        next=None,
        totals={to_camel(key): total for key, total in reading.totals.items()},
    )
