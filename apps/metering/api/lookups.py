"""What is stored, with its history, and what was found wrong with it."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated

from django.http import HttpRequest
from ninja import Path, Query, Router
from pydantic import Field

from apps.metering import queries
from apps.metering.models import Finding, RegisterReading
from apps.metering.store.channels import Direction, channels_of, direction_of
from apps.metering.store.codes import Source
from kestrel.core.notation import in_units
from kestrel.core.paging import Page, Paging
from kestrel.core.schema import Day, Schema

router = Router(tags=["Readings"], by_alias=True)

Ean = Annotated[str, Field(pattern=r"^[0-9]{18}$")]


class IntervalVersion(Schema):
    interval_start: datetime
    value: Decimal
    quality: str
    source: str
    recorded_at: datetime
    replaced_at: datetime | None


class StoredRegisters(Schema):
    meter: str
    direction: Direction
    read_at: datetime
    total: Decimal
    normal: Decimal | None
    off_peak: Decimal | None
    source: str
    status: str


class OpenFinding(Schema):
    id: int
    ean: str
    direction: Direction
    kind: Finding.Kind
    detail: str
    holds_billing: bool
    starts_at: datetime = Field(serialization_alias="from")
    ends_at: datetime = Field(serialization_alias="to")
    opened_at: datetime


@router.get("/connections/{ean}/readings", response=Page[IntervalVersion])
def list_interval_versions(
    request: HttpRequest, ean: Path[Ean], day: Query[Day], direction: Direction = Direction.IMPORT
) -> Page[IntervalVersion]:
    """Every version of one day's quarter-hours. The current ones have no `replacedAt`."""
    items = [
        IntervalVersion(
            interval_start=start,
            value=each.value,
            quality=each.quality.name.lower(),
            source=each.source.name.lower(),
            recorded_at=each.recorded_at,
            replaced_at=each.replaced_at,
        )
        for start, versions in queries.history_of(ean, direction, day).items()
        for each in versions
    ]
    return Page(items=items, next=None)


@router.get("/connections/{ean}/register-readings", response=Page[StoredRegisters])
def list_register_readings(
    request: HttpRequest, ean: Path[Ean], paging: Query[Paging]
) -> Page[StoredRegisters]:
    """One item per direction, in the order of arrival, corrected ones included."""
    readings = RegisterReading.objects.filter(channel__in=channels_of(ean)).select_related("meter")
    return paging.page(
        readings,
        lambda each: StoredRegisters(
            meter=each.meter.serial,
            direction=direction_of(each.channel_id),
            read_at=each.read_at,
            total=in_units(each.total),
            normal=in_units(each.normal),
            off_peak=in_units(each.off_peak),
            source=Source(each.source).name.lower(),
            status=each.status,
        ),
    )


@router.get("/findings", response=Page[OpenFinding])
def list_findings(
    request: HttpRequest, paging: Query[Paging], ean: Query[Ean | None] = None
) -> Page[OpenFinding]:
    """The work queue: the findings that are open."""
    return paging.page(queries.open_findings(ean), OpenFinding.model_validate)
