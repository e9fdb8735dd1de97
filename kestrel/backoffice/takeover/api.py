from decimal import Decimal
from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from ninja import Query, Router
from pydantic import Field
from pydantic.alias_generators import to_camel

from kestrel.backoffice.takeover import operations, workbooks
from kestrel.backoffice.takeover.models import Takeover
from kestrel.backoffice.takeover.outcome import COUNTS, RowError
from kestrel.core.downloads import download
from kestrel.core.problems import problem
from kestrel.core.refusals import NotFound
from kestrel.core.schema import Schema
from kestrel.core.uploads import FILE_BODY, uploads_of

router = Router(tags=["Takeover"], by_alias=True)

WORKBOOK: dict[str, Any] = {"responses": {200: {"content": {workbooks.XLSX: {}}}}}


class NothingLeftOut(NotFound):
    pass


class TakeoverOut(Schema):
    id: int | None
    stored: bool
    skipped: int = Field(description="Rows that were there already")
    left_out: str | None = Field(description="Where to get the rows that were not stored")
    totals: dict[str, int | Decimal]
    warnings: list[str]
    errors: list[RowError]


@router.post("/takeovers", response=TakeoverOut, openapi_extra=FILE_BODY)
def take_over(
    request: HttpRequest,
    dry_run: Annotated[bool, Query(alias="dryRun")] = False,
    partial: bool = False,
) -> TakeoverOut | HttpResponse:
    """A customer book, or gains and losses: a workbook, or `file` once for each table.

    All or nothing. With errors it answers 422, and the same keys are in the problem document.
    With `partial`, it stores each customer whose rows are all good, and skips what is there.
    """
    with uploads_of(request) as uploads:
        outcome = operations.take_over(
            uploads, dry_run=dry_run, partial=partial, now=timezone.now()
        )
    totals = {to_camel(k): int(v) if k in COUNTS else v for k, v in outcome.totals.items()}
    answer = TakeoverOut(
        id=outcome.id,
        stored=outcome.stored,
        skipped=outcome.skipped,
        left_out=f"/api/v1/takeovers/{outcome.id}/left-out"
        if outcome.id and outcome.errors
        else None,
        totals=totals,
        warnings=outcome.warnings,
        errors=outcome.errors,
    )
    if outcome.is_refused:
        detail = f"{outcome} {outcome.errors[0]}"
        return problem(
            422, "book_has_errors", detail, **answer.model_dump(mode="json", by_alias=True)
        )
    return answer


@router.get("/takeovers/template", openapi_extra=WORKBOOK)
def takeover_template(request: HttpRequest) -> HttpResponse:
    """An empty book. The columns in bold are needed."""
    return download("book.xlsx", workbooks.template(), workbooks.XLSX)


@router.get("/takeovers/{id}/left-out", openapi_extra=WORKBOOK)
def left_out(request: HttpRequest, id: int) -> HttpResponse:
    """The rows that a partial takeover did not store, as a book to mend. It is kept for 30 days."""
    rows = Takeover.objects.filter(pk=id).values_list("left_out", flat=True).first()
    if rows is None:
        raise NothingLeftOut(f"Takeover {id} has no rows that were left out.")
    return download("left-out.xlsx", bytes(rows), workbooks.XLSX)
