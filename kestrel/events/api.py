from datetime import datetime

from django.http import HttpRequest
from django.utils import timezone
from ninja import Router
from pydantic import Field

from kestrel.core.schema import Schema
from kestrel.events import queries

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


@router.get("/status", response=BusStatus, by_alias=True)
def get_status(request: HttpRequest) -> BusStatus:
    """How far behind each subscriber is."""
    return BusStatus.model_validate(queries.status(now=timezone.now()))
