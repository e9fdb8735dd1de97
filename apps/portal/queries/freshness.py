"""Why a connection's figures stop where they do."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum

from django.conf import settings
from django.utils import timezone

from apps.metering import queries as metering
from apps.metering.models import Finding
from apps.portal.queries.supplies import Supply
from kestrel.events import queries as events

SUBSCRIBER = "portal.summaries"
UNUSUAL_USE_IS_NEWS_FOR = timedelta(days=14)


class State(StrEnum):
    FRESH = "fresh"
    LAGGING = "lagging"
    SILENT = "silent"
    NO_READINGS = "no_readings"
    COMING = "coming"
    ENDED = "ended"


@dataclass(frozen=True)
class Freshness:
    state: State
    up_to: datetime | None
    # When the oldest readings arrived that have not been processed.
    lagging_since: datetime | None = None

    @property
    def tone(self) -> str:
        """The CSS class of the dot beside it."""
        return {State.FRESH: "", State.COMING: "over", State.ENDED: "over"}.get(self.state, "late")


def freshness_of(supplies: Sequence[Supply], *, now: datetime) -> dict[str, Freshness]:
    """By EAN. What a former address sends is the next occupant's business, so it never shows."""
    waiting = events.waiting_subjects(SUBSCRIBER, [s.ean for s in supplies if s.is_current])
    return {
        supply.ean: Freshness(State.LAGGING, supply.usage_up_to, waiting[supply.ean].since)
        if supply.ean in waiting
        else Freshness(_state(supply, now), supply.usage_up_to)
        for supply in supplies
    }


def _state(supply: Supply, now: datetime) -> State:
    if not supply.is_current:
        return State.COMING if supply.contract.starts_on > supply.today else State.ENDED
    if supply.usage_up_to is None:
        return State.NO_READINGS
    is_silent = (now - supply.usage_up_to).days >= settings.KESTREL_SILENT_AFTER_DAYS
    return State.SILENT if is_silent else State.FRESH


def unusual_use_on(supply: Supply, *, now: datetime) -> date | None:
    """The day on which the latest recent episode began, if that day was the customer's."""
    finding = (
        metering.open_findings(supply.ean)
        .filter(
            kind=Finding.Kind.UNUSUAL_USE,
            channel__direction=metering.Direction.IMPORT,
            ends_at__gt=now - UNUSUAL_USE_IS_NEWS_FOR,
        )
        .first()
    )
    is_theirs = finding and supply.covers(finding.starts_at)
    return timezone.localdate(finding.starts_at) if finding and is_theirs else None
