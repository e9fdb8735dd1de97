from typing import Annotated

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils import timezone
from ninja import Query, Router

from apps.metering.files import operations
from apps.metering.files.exports import Content, Export, Format
from apps.metering.schemas import UploadResult
from kestrel.access.auth import UploadAuth, allowed_eans
from kestrel.core.periods import Period
from kestrel.core.schema import Day
from kestrel.core.uploads import FILE_BODY, upload_of

router = Router(tags=["Meter files"], by_alias=True)

OUTCOMES = {200: UploadResult, 207: UploadResult}


@router.post("/imports", auth=UploadAuth(), response=OUTCOMES, openapi_extra=FILE_BODY)
def import_file(
    request: HttpRequest,
    ean: str = "",
    dry_run: Annotated[bool, Query(alias="dryRun")] = False,
) -> HttpResponse:
    """A meter file or P4 result. `ean` supplies or replaces its own; an `index` is a row."""
    with upload_of(request) as upload:
        report = operations.import_file(
            upload,
            ean=ean or _form_field(request, "ean"),
            now=timezone.now(),
            only_eans=allowed_eans(request),
            dry_run=dry_run,
        )
    return report.outcome.response()


@router.post("/telegrams", auth=UploadAuth(), response=OUTCOMES, openapi_extra=FILE_BODY)
def import_telegrams(
    request: HttpRequest,
    ean: str,
    gas_ean: Annotated[str, Query(alias="gasEan")] = "",
) -> HttpResponse:
    """Raw P1 telegrams. `ean` gets its own commodity's registers, and `gasEan` those of gas."""
    with upload_of(request) as upload:
        report = operations.import_telegrams(
            upload, ean=ean, gas_ean=gas_ean, now=timezone.now(), only_eans=allowed_eans(request)
        )
    return report.outcome.response()


@router.get("/connections/{ean}/export")
def export_readings(
    request: HttpRequest,
    ean: str,
    start: Annotated[Day, Query(alias="from")],
    to: Day,
    content: Content = "intervals",
    format: Format = "csv",
) -> StreamingHttpResponse:
    """A file in the layout that `POST /imports` reads."""
    return Export([ean], Period(start, to), content).download(format)


def _form_field(request: HttpRequest, name: str) -> str:
    return request.POST.get(name, "") if request.content_type == "multipart/form-data" else ""
