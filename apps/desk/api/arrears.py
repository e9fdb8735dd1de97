from django.http import HttpRequest, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Router, Status

from apps.desk import operations, queries
from apps.desk.models import Arrears, Decision, Protection, Step
from apps.desk.schemas import (
    ArrearsStepOut,
    DecisionIn,
    DecisionOut,
    LiftingIn,
    OfferIn,
    PathOut,
    ProtectionIn,
    ProtectionOut,
    StepIn,
)
from kestrel.core.spreadsheets import csv_download

router = Router(tags=["Arrears"], by_alias=True)


@router.get("/customers/{id}/arrears", response=PathOut)
def get_path(request: HttpRequest, id: str) -> PathOut:
    """The statutory steps with their evidence, and what stands in the way of ending supply."""
    return PathOut.of(queries.path(id, today=timezone.localdate()))


@router.post("/customers/{id}/arrears/offers", response={201: ArrearsStepOut})
def send_offer(request: HttpRequest, id: str, body: OfferIn) -> Status[Step]:
    """Writes to offer a payment plan, and points a household to debt help."""
    return Status(201, operations.send_offer(id, body, now=timezone.now()))


@router.post("/customers/{id}/arrears/steps", response={201: ArrearsStepOut})
def record_step(request: HttpRequest, id: str, body: StepIn) -> Status[Step]:
    return Status(201, operations.record_step(id, body, now=timezone.now()))


@router.post("/arrears-steps/{id}/withdraw", response=ArrearsStepOut)
def withdraw_step(request: HttpRequest, id: int) -> Step:
    return operations.withdraw_step(get_object_or_404(Step, pk=id), now=timezone.now())


@router.post("/customers/{id}/protections", response={201: ProtectionOut})
def protect(request: HttpRequest, id: str, body: ProtectionIn) -> Status[Protection]:
    """An end of supply for debt that lies ahead is taken back."""
    return Status(201, operations.protect(id, body, now=timezone.now()))


@router.post("/protections/{id}/lift", response=ProtectionOut)
def lift_protection(request: HttpRequest, id: int, body: LiftingIn) -> Protection:
    protection = get_object_or_404(Protection, pk=id)
    return operations.lift_protection(protection, reason=body.reason, now=timezone.now())


@router.post("/customers/{id}/arrears/end-supply", response={201: DecisionOut})
def end_supply(request: HttpRequest, id: str, body: DecisionIn) -> Status[Decision]:
    """Refused with 409 `supply_may_not_end` until every step is done, or under a protection."""
    return Status(201, operations.end_supply(id, body, now=timezone.now()))


@router.get("/arrears-signals")
def list_signals(request: HttpRequest) -> StreamingHttpResponse:
    """The debts that are to be signalled to municipalities, as CSV."""
    today = timezone.localdate()
    rows = queries.signal_rows(Arrears.objects.all(), today=today)
    return csv_download(f"signals-{today}.csv", queries.SIGNAL_COLUMNS, rows)
