from typing import Annotated

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils import timezone
from ninja import Query, Router, Status

from apps.metering.files import operations, queries
from apps.metering.files.exports import Content, Export
from apps.metering.files.models import SavedLayout
from apps.metering.files.schemas import LayoutChange, LayoutForm, LayoutOut
from apps.metering.schemas import UploadResult
from kestrel.access.auth import UploadAuth, allowed_eans
from kestrel.core.paging import Page, Paging
from kestrel.core.periods import Period
from kestrel.core.schema import Day
from kestrel.core.spreadsheets import Format
from kestrel.core.uploads import FILE_BODY, upload_of

router = Router(tags=["Meter files"], by_alias=True)

OUTCOMES = {200: UploadResult, 207: UploadResult}


@router.post("/imports", auth=UploadAuth(), response=OUTCOMES, openapi_extra=FILE_BODY)
def import_file(
    request: HttpRequest,
    ean: str = "",
    dry_run: Annotated[bool, Query(alias="dryRun")] = False,
    layout: Annotated[str, Query(description="Its name, where several match")] = "",
) -> HttpResponse:
    """A meter file or P4 result. `ean` supplies or replaces its own; an `index` is a row."""
    with upload_of(request) as upload:
        report = operations.import_file(
            upload,
            ean=ean or _form_field(request, "ean"),
            layout=layout or _form_field(request, "layout"),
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


@router.post("/layouts", response={201: LayoutOut})
def add_layout(request: HttpRequest, body: LayoutForm) -> Status[LayoutOut]:
    """Says which column is what. `POST /imports` then recognises such a file."""
    return Status(201, _shown(operations.save_layout(body, now=timezone.now())))


@router.get("/layouts", response=Page[LayoutOut])
def list_layouts(request: HttpRequest, paging: Query[Paging]) -> Page[LayoutOut]:
    """The saved ones."""
    return paging.page(SavedLayout.objects.all(), _shown)


@router.get("/layouts/{id}", response=LayoutOut)
def get_layout(request: HttpRequest, id: int) -> LayoutOut:
    return _shown(queries.saved_layout(id))


@router.put("/layouts/{id}", response=LayoutOut)
def change_layout(request: HttpRequest, id: int, body: LayoutChange) -> LayoutOut:
    """Replaces it. A file that is then imported again corrects the same intervals."""
    return _shown(operations.save_layout(body, queries.saved_layout(id), now=timezone.now()))


@router.delete("/layouts/{id}", response={204: None})
def delete_layout(request: HttpRequest, id: int) -> Status[None]:
    """The readings that came through it stay."""
    operations.delete_layout(queries.saved_layout(id))
    return Status(204, None)


def _shown(saved: SavedLayout) -> LayoutOut:
    return LayoutOut(id=saved.pk, name=saved.name, **saved.definition)


def _form_field(request: HttpRequest, name: str) -> str:
    return request.POST.get(name, "") if request.content_type == "multipart/form-data" else ""
