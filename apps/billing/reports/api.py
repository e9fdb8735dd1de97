from decimal import Decimal
from typing import Literal

from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone
from ninja import Query, Router
from pydantic import BaseModel, Field
from pydantic.alias_generators import to_camel

from apps.billing.reports import auditfile, catalogue
from apps.billing.reports.tables import Cell
from kestrel.core.paging import Page
from kestrel.core.periods import Period
from kestrel.core.schema import Day, Schema

router = Router(tags=["Reports"], by_alias=True)


class ReportName(Schema):
    name: str
    title: str
    explanation: str


class PeriodQuery(BaseModel):
    start: Day = Field(alias="from")
    end: Day = Field(alias="to")


class ReportQuery(PeriodQuery):
    format: Literal["json", "csv", "xlsx"] = "json"


class ReportOut(Page[dict[str, Cell]]):
    totals: dict[str, Decimal]
    notes: list[str] = Field(description="What a reader should know about all of it")


@router.get("/reports", response=Page[ReportName])
def list_reports(request: HttpRequest) -> Page[ReportName]:
    return Page(items=list(map(ReportName.model_validate, catalogue.TABLES)), next=None)


@router.get("/reports/auditfile")
def get_audit_file(request: HttpRequest, query: Query[PeriodQuery]) -> StreamingHttpResponse:
    """The ledger as an XML Auditfile Financieel, XAF 4.0."""
    return auditfile.download(Period(query.start, query.end), today=timezone.localdate())


@router.get("/reports/{name}", response=ReportOut)
def get_report(
    request: HttpRequest, name: str, query: Query[ReportQuery]
) -> ReportOut | StreamingHttpResponse:
    """The whole report. For one with a row per customer or contract, CSV takes less memory."""
    table, period = catalogue.table(name), Period(query.start, query.end)
    if query.format != "json":
        return table.download(period, query.format)
    reading = table.read(period)
    return ReportOut(
        items=[{to_camel(key): cell for key, cell in each.items()} for each in reading.records],
        next=None,
        totals={to_camel(key): total for key, total in reading.totals.items()},
        notes=list(reading.notes),
    )
