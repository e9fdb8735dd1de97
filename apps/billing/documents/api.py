from django.http import HttpRequest, HttpResponse
from ninja import Router

from apps.billing import queries as billing
from apps.billing.documents.queries import invoice_file
from kestrel.core.downloads import download

router = Router(tags=["Billing"])


@router.get(
    "/invoices/{number}/pdf",
    openapi_extra={"responses": {200: {"content": {"application/pdf": {}}}}},
)
def invoice_as_pdf(request: HttpRequest, number: str) -> HttpResponse:
    return download(*invoice_file(billing.invoice(number)))
