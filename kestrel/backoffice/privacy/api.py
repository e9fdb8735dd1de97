from django.http import FileResponse, HttpRequest
from django.utils import timezone
from ninja import Router, Status

from apps.contracts import queries as contracts
from kestrel.backoffice.privacy.anonymising import anonymise
from kestrel.backoffice.privacy.export import export_download

router = Router(tags=["Privacy"])


@router.get(
    "/customers/{id}/export",
    openapi_extra={"responses": {200: {"content": {"application/zip": {}}}}},
)
def export_customer(request: HttpRequest, id: str) -> FileResponse:
    """All that is stored about the customer, with their usage and invoices, as a ZIP file."""
    return export_download(contracts.customer(id), today=timezone.localdate())


@router.post("/customers/{id}/anonymise", response={204: None})
def anonymise_customer(request: HttpRequest, id: str) -> Status[None]:
    """For a former customer who has had their final invoice and owes nothing."""
    anonymise(id, now=timezone.now())
    return Status(204, None)
