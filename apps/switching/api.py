from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone
from ninja import Query, Router, Status

from apps.switching import operations, queries
from apps.switching.models import MarketNotice, MarketRequest, SignUp
from apps.switching.schemas import (
    ConfirmationIn,
    MarketNoticeIn,
    MarketNoticeOut,
    MarketRequestOut,
    ReconciliationOut,
    RejectionIn,
    SignUpIn,
    SignUpOut,
)
from kestrel.core.paging import Page, Paging
from kestrel.core.schema import Day
from kestrel.core.spreadsheets import csv_download
from kestrel.core.uploads import FILE_BODY, upload_of

router = Router(tags=["Market"], by_alias=True)


@router.post("/signups", response={202: SignUpOut})
def sign_up(request: HttpRequest, body: SignUpIn) -> Status[SignUpOut]:
    """The e-mail address counts as checked, so the market is asked at once."""
    signup = operations.submit(body, email_checked=True, now=timezone.now())
    return Status(202, SignUpOut.of(signup))


@router.get("/signups", response=Page[SignUpOut])
def list_signups(
    request: HttpRequest, paging: Query[Paging], status: SignUp.Status | None = None
) -> Page[SignUpOut]:
    found = queries.signups()
    return paging.page(found.filter(status=status) if status else found, SignUpOut.of)


@router.get("/signups/{id}", response=SignUpOut)
def get_signup(request: HttpRequest, id: str) -> SignUpOut:
    return SignUpOut.of(queries.signup(id))


@router.post("/signups/{id}/cancel", response=SignUpOut)
def withdraw_signup(request: HttpRequest, id: str) -> SignUpOut:
    """Until it is confirmed, and for a household during the cooling-off period after that."""
    return SignUpOut.of(operations.withdraw(id, now=timezone.now()))


@router.get("/market-requests", response=Page[MarketRequestOut])
def list_market_requests(
    request: HttpRequest,
    paging: Query[Paging],
    status: MarketRequest.Status | None = None,
    ean: str | None = None,
) -> Page[MarketRequestOut]:
    """Oldest first, which is the order in which to take them to the market."""
    filters = {name: value for name, value in [("status", status), ("ean", ean)] if value}
    return paging.page(queries.market_requests().filter(**filters), MarketRequestOut.of)


@router.get("/market-requests/{id}", response=MarketRequestOut)
def get_market_request(request: HttpRequest, id: str) -> MarketRequestOut:
    return MarketRequestOut.of(queries.market_request(id))


@router.post("/market-requests/{id}/confirm", response=MarketRequestOut)
def confirm_market_request(request: HttpRequest, id: str, body: ConfirmationIn) -> MarketRequestOut:
    """The same answer again changes nothing. One that contradicts the first gets 409."""
    return MarketRequestOut.of(operations.confirm(id, body, now=timezone.now()))


@router.post("/market-requests/{id}/reject", response=MarketRequestOut)
def reject_market_request(request: HttpRequest, id: str, body: RejectionIn) -> MarketRequestOut:
    return MarketRequestOut.of(operations.reject(id, body, now=timezone.now()))


@router.post("/market-notices", response=MarketNoticeOut)
def receive_market_notice(request: HttpRequest, body: MarketNoticeIn) -> MarketNotice:
    """In any order, and as often as it comes. `status` and `outcome` say what became of it."""
    return operations.receive_notice(body, now=timezone.now())


@router.get("/market-notices", response=Page[MarketNoticeOut])
def list_market_notices(
    request: HttpRequest,
    paging: Query[Paging],
    status: MarketNotice.Status | None = None,
    ean: str | None = None,
) -> Page[MarketNoticeOut]:
    filters = {name: value for name, value in [("status", status), ("ean", ean)] if value}
    return paging.page(MarketNotice.objects.filter(**filters), MarketNoticeOut.model_validate)


@router.post("/reconciliations", response=ReconciliationOut, openapi_extra=FILE_BODY)
def reconcile(request: HttpRequest, on: Day | None = None) -> ReconciliationOut:
    """The hub's list of your connections, as a table with a column `ean`. It changes nothing."""
    with upload_of(request) as upload:
        run = operations.reconcile(upload, on=on or timezone.localdate(), now=timezone.now())
    return ReconciliationOut.of(run)


@router.get("/reconciliations/{id}", response=ReconciliationOut)
def get_reconciliation(request: HttpRequest, id: int) -> ReconciliationOut:
    return ReconciliationOut.of(queries.reconciliation(id))


@router.get(
    "/reconciliations/{id}/csv", openapi_extra={"responses": {200: {"content": {"text/csv": {}}}}}
)
def reconciliation_as_csv(request: HttpRequest, id: int) -> StreamingHttpResponse:
    """Every difference."""
    table = queries.differences_table(queries.reconciliation(id))
    return csv_download(f"reconciliation-{id}.csv", *table)
