from django.http import HttpRequest
from django.utils import timezone
from ninja import Body, Query, Router, Status

from apps.billing import operations, queries
from apps.billing.models import BillRun
from apps.billing.schemas import BillRunIn, BillRunOut, BillRunSummary, HeldOut
from kestrel.core.paging import Page, Paging

router = Router(tags=["Bill runs"], by_alias=True)


@router.post("/bill-runs", response={202: BillRunOut})
def start_bill_run(request: HttpRequest, body: Body[BillRunIn]) -> Status[BillRunOut]:
    """Invoices all that is due on or before `until`, or today if that is earlier."""
    run = operations.start_bill_run(
        until=body.until, dry_run=body.dry_run, now=timezone.now(), started_by="the API"
    )
    return Status(202, BillRunOut.of(run))


@router.get("/bill-runs", response=Page[BillRunSummary])
def list_bill_runs(request: HttpRequest, paging: Query[Paging]) -> Page[BillRunSummary]:
    return paging.page(BillRun.objects.all(), BillRunSummary.of)


@router.get("/bill-runs/{id}", response=BillRunOut)
def get_bill_run(request: HttpRequest, id: int) -> BillRunOut:
    return BillRunOut.of(queries.bill_run(id))


@router.get("/holds", response=Page[HeldOut])
def list_holds(request: HttpRequest, paging: Query[Paging]) -> Page[HeldOut]:
    """The contracts that are held now, whichever run found them."""
    return paging.page(
        queries.holds(), lambda hold: HeldOut(contract=hold.pk, code=hold.code, reason=hold.reason)
    )
