from decimal import Decimal
from typing import Annotated

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from ninja import Query, Router
from pydantic.alias_generators import to_camel

from kestrel.backoffice.takeover import operations
from kestrel.backoffice.takeover.outcome import COUNTS, RowError
from kestrel.core.problems import problem
from kestrel.core.schema import Schema
from kestrel.core.uploads import FILE_BODY, uploads_of

router = Router(tags=["Takeover"], by_alias=True)


class TakeoverOut(Schema):
    stored: bool
    totals: dict[str, int | Decimal]
    warnings: list[str]
    errors: list[RowError]


@router.post("/takeovers", response=TakeoverOut, openapi_extra=FILE_BODY)
def take_over(
    request: HttpRequest,
    dry_run: Annotated[bool, Query(alias="dryRun")] = False,
) -> TakeoverOut | HttpResponse:
    """A customer book, or gains and losses: a workbook, or `file` once for each table.

    All or nothing. With errors it answers 422, and the same keys are in the problem document.
    """
    with uploads_of(request) as uploads:
        outcome = operations.take_over(uploads, dry_run=dry_run, now=timezone.now())
    totals = {to_camel(k): int(v) if k in COUNTS else v for k, v in outcome.totals.items()}
    answer = TakeoverOut(
        stored=outcome.stored, totals=totals, warnings=outcome.warnings, errors=outcome.errors
    )
    if outcome.errors:
        detail = f"{outcome} {outcome.errors[0]}"
        return problem(422, "book_has_errors", detail, **answer.model_dump(mode="json"))
    return answer
