from datetime import date
from decimal import Decimal
from typing import Annotated, Any

from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone
from ninja import Query, Router
from pydantic import Field

from kestrel.backoffice.comparison import operations
from kestrel.backoffice.comparison.downloads import table_of
from kestrel.backoffice.models import Comparison
from kestrel.core.refusals import NotFound
from kestrel.core.schema import Schema
from kestrel.core.spreadsheets import csv_download
from kestrel.core.uploads import FILE_BODY, upload_of

router = Router(tags=["Going live"], by_alias=True)

MOST_LISTED = 1000


class NoSuchComparison(NotFound):
    pass


class BillOut(Schema):
    row: int
    contract: str
    starts_on: date | None = Field(alias="from")
    ends_on: date | None = Field(alias="to")
    theirs: Decimal | None
    detail: str


class UnratedOut(BillOut):
    code: str


class DifferentOut(BillOut):
    ours: Decimal
    lines: list[dict[str, Any]] = Field(description="Kestrel's, as in a preview")
    differences: list[dict[str, str]] = Field(description="Among the lines that the table has")


class TotalsOut(Schema):
    different: int
    unrated: int
    theirs: Decimal
    ours: Decimal


class ComparisonOut(Schema):
    id: int
    equal: int
    different: list[DifferentOut] = Field(description=f"The first {MOST_LISTED:,}")
    unrated: list[UnratedOut] = Field(description=f"The first {MOST_LISTED:,}")
    totals: TotalsOut


@router.post("/comparisons", response=ComparisonOut, openapi_extra=FILE_BODY)
def compare(
    request: HttpRequest, tolerance: Annotated[Decimal, Query(ge=0, lt=10**6)] = Decimal(0)
) -> ComparisonOut:
    """A table of another system's bills: `contract,from,to,total`. It issues nothing."""
    with upload_of(request) as upload:
        run = operations.compare(upload, tolerance=tolerance, now=timezone.now())
    bills = run.bills.order_by("pk")
    return ComparisonOut(
        id=run.pk,
        equal=run.equal,
        different=[DifferentOut.model_validate(x) for x in bills.filter(code="")[:MOST_LISTED]],
        unrated=[UnratedOut.model_validate(x) for x in bills.exclude(code="")[:MOST_LISTED]],
        totals=TotalsOut.model_validate(run),
    )


@router.get(
    "/comparisons/{id}/csv", openapi_extra={"responses": {200: {"content": {"text/csv": {}}}}}
)
def comparison_as_csv(request: HttpRequest, id: int) -> StreamingHttpResponse:
    """Every bill that differs or was not rated."""
    if (run := Comparison.objects.filter(pk=id).first()) is None:
        raise NoSuchComparison(f"There is no comparison {id}.")
    return csv_download(f"shadow-run-{run.pk}.csv", *table_of(run))
