"""Why a connection's figures stop where they do."""

from collections.abc import Mapping, Sequence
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
# A meter is behind once it is this much later than usual, and always after the longest wait.
LATER_BY_SHARE, LATER_BY, LONGEST_WAIT = 0.5, timedelta(hours=2), timedelta(hours=48)


class State(StrEnum):
    FRESH = "fresh"
    LAGGING = "lagging"
    BEHIND = "behind"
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
    # Where one direction is silent while the other is not: which, and since when.
    silent_direction: metering.Direction | None = None
    silent_since: datetime | None = None

    @property
    def tone(self) -> str:
        """The CSS class of the dot beside it."""
        return {State.FRESH: "", State.COMING: "over", State.ENDED: "over"}.get(self.state, "late")


def freshness_of(supplies: Sequence[Supply], *, now: datetime) -> dict[str, Freshness]:
    """By EAN. What a former address sends is the next occupant's business, so it never shows."""
    lagging = lagging_since(supplies)
    extents = metering.extents([supply.ean for supply in supplies if supply.is_current])
    return {
        supply.ean: Freshness(State.LAGGING, supply.usage_up_to, lagging[supply.ean])
        if supply.ean in lagging
        else _of_meter(supply, extents, now)
        for supply in supplies
    }


def lagging_since(supplies: Sequence[Supply]) -> dict[str, datetime]:
    """By EAN, for the current ones whose readings wait to be processed."""
    waiting = events.waiting_subjects(SUBSCRIBER, [s.ean for s in supplies if s.is_current])
    return {ean: each.since for ean, each in waiting.items()}


def _of_meter(
    supply: Supply, extents: Mapping[tuple[str, metering.Direction], metering.Extent], now: datetime
) -> Freshness:
    up_to = supply.usage_up_to
    if not supply.is_current:
        is_coming = supply.contract.starts_on > supply.today
        return Freshness(State.COMING if is_coming else State.ENDED, up_to)
    if up_to is None:
        return Freshness(State.NO_READINGS, up_to)
    silence = timedelta(days=settings.KESTREL_SILENT_AFTER_DAYS)
    if now - up_to >= silence:
        return Freshness(State.SILENT, up_to, silent_since=up_to)
    for direction in metering.Direction:
        extent = extents.get((supply.ean, direction))
        if extent or direction == metering.Direction.IMPORT:
            first = supply.so_far.starts_at
            since = max((extent and extent.measured_until) or first, first)
            if now - since >= silence:
                return Freshness(State.SILENT, up_to, None, direction, since)
    return Freshness(State.BEHIND if _is_behind(supply, now - up_to) else State.FRESH, up_to)


def _is_behind(supply: Supply, wait: timedelta) -> bool:
    usual = metering.usual_delay(supply.ean, supply.latest_day) if wait > LATER_BY else None
    return usual is not None and wait > min(usual * (1 + LATER_BY_SHARE) + LATER_BY, LONGEST_WAIT)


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
