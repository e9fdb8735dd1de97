from datetime import datetime
from typing import Any

import msgspec
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from ninja import Query, Router
from pydantic import Field

from kestrel.core.paging import Paging
from kestrel.core.schema import Schema
from kestrel.events import operations, queries

router = Router(tags=["Events"])


class Backlog(Schema):
    pending: int = Field(description="Deliveries not yet handled, dead letters included")
    dead: int = Field(description="Dead letters: they wait for staff")
    oldest_pending_seconds: int
    fresh: bool = Field(description="False while the freshness objective is breached")


class SubscriberStatus(Backlog):
    name: str
    parked: int = Field(description="Subjects that wait behind a failed event")
    paused: bool
    error: str = Field(description="Why the whole subscriber is backing off, if it is")


class BusStatus(Backlog):
    objective_seconds: int
    worker_alive: bool
    swept_at: datetime | None
    subscribers: list[SubscriberStatus]


class Feed(Schema):
    items: list[dict[str, Any]] = Field(description="CloudEvents 1.0")
    next: str = Field(description="The `after` to poll with, also when there are no items")


@router.get("/events", response=Feed)
def list_events(request: HttpRequest, paging: Query[Paging]) -> HttpResponse:
    """Every event, in feed order. 410 for a cursor that is too old, or from before a restore."""
    page = operations.read_feed(after=paging.after, limit=paging.limit)
    feed = {"items": [each.as_cloud_event() for each in page.envelopes], "next": str(page.next)}
    return HttpResponse(msgspec.json.encode(feed), content_type="application/json")


@router.get("/status", response=BusStatus, by_alias=True)
def get_status(request: HttpRequest) -> BusStatus:
    """How far behind each subscriber is."""
    return BusStatus.model_validate(queries.status(now=timezone.now()))
