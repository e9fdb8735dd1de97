from typing import Annotated

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils import timezone
from ninja import Body, Query, Router, Status
from pydantic import BaseModel, Field

from apps.billing import operations, queries
from apps.billing.documents.queries import invoice_file, ubl_file
from apps.billing.models import Kind
from apps.billing.schemas import CreditNoteIn, InvoiceOut, PreviewOut
from apps.contracts.queries import contract as find_contract
from kestrel.core.downloads import download
from kestrel.core.paging import Page, Paging
from kestrel.core.periods import Period
from kestrel.core.schema import Day
from kestrel.core.spreadsheets import csv_download

router = Router(tags=["Invoices"], by_alias=True)


class Days(BaseModel):
    start: Annotated[Day, Field(alias="from")]
    end: Annotated[Day, Field(alias="to")]


class Filters(BaseModel):
    contract: str | None = None
    customer: str | None = None
    kind: Kind | None = None


@router.get("/contracts/{id}/preview", response=PreviewOut)
def preview(request: HttpRequest, id: str, days: Query[Days]) -> PreviewOut:
    """What one invoice for these days would charge. A 409 names what is missing."""
    rating = queries.preview(find_contract(id), Period(days.start, days.end))
    return PreviewOut.model_validate(rating)


@router.get("/invoices", response=Page[InvoiceOut])
def list_invoices(
    request: HttpRequest, filters: Query[Filters], paging: Query[Paging]
) -> Page[InvoiceOut]:
    """Oldest first."""
    return paging.page(
        queries.invoices().filter(**filters.model_dump(exclude_none=True)), InvoiceOut.of
    )


@router.get("/invoices/{number}", response=InvoiceOut)
def get_invoice(request: HttpRequest, number: str) -> InvoiceOut:
    return InvoiceOut.of(queries.invoice(number))


@router.get(
    "/invoices/{number}/pdf",
    operation_id="apps_billing_documents_api_invoice_as_pdf",
    openapi_extra={"responses": {200: {"content": {"application/pdf": {}}}}},
)
def invoice_as_pdf(request: HttpRequest, number: str) -> HttpResponse:
    return download(*invoice_file(queries.invoice(number)))


@router.get(
    "/invoices/{number}/ubl",
    openapi_extra={"responses": {200: {"content": {"application/xml": {}}}}},
)
def invoice_as_ubl(request: HttpRequest, number: str) -> HttpResponse:
    """UBL 2.1 under EN 16931, as an invoice or a credit note."""
    return download(*ubl_file(queries.invoice(number)))


@router.post("/invoices/{number}/credit-note", response={201: InvoiceOut})
def credit_invoice(
    request: HttpRequest, number: str, body: Body[CreditNoteIn]
) -> Status[InvoiceOut]:
    """Cancels the invoice. The next bill run bills its days again."""
    note = operations.issue_credit_note(number, reason=body.reason, now=timezone.now())
    return Status(201, InvoiceOut.of(note))


@router.get(
    "/invoices/{number}/lines/{line}/explanation",
    openapi_extra={"responses": {200: {"description": "OK", "content": {"text/csv": {}}}}},
)
def explain_line(request: HttpRequest, number: str, line: int) -> StreamingHttpResponse:
    """The intervals and prices that made a line, as they were at its issue. Lines count from 1."""
    explanation = queries.explain(queries.invoice(number), line)
    return csv_download(f"{number}-line-{line}.csv", *explanation)
