"""The checks that follow an upload or a change of connection. They only open and close findings."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from django.conf import settings
from django.db import transaction

from apps.contracts.models import Commodity, Connection
from apps.metering.events import ReadingReceived
from apps.metering.models import Finding, Point
from apps.metering.operations.editing import buffer_for
from apps.metering.queries import open_findings
from apps.metering.queries.sites import UNKNOWN_SITE, Site, sites_of
from apps.metering.registers.deriving import derive
from apps.metering.store import grid
from apps.metering.store.channels import Direction, channel_of, channels_of, ean_of
from apps.metering.store.tables import DayKey
from apps.metering.validation import values
from apps.metering.validation.episodes import close
from kestrel.core.periods import DAY, midnight
from kestrel.core.sql import run

Kind = Finding.Kind

# The findings that a batch can bear on: the open ones, and a dismissed "unregistered".
LIVE = """
    SELECT channel_id, id, kind, starts_at, ends_at FROM metering_finding
    WHERE channel_id = ANY(%(channels)s::bigint[])
        AND (closed_at IS NULL OR kind = 'unregistered')
"""


class Live(NamedTuple):
    id: int
    kind: str
    starts_at: datetime
    ends_at: datetime


@transaction.atomic
def check_readings(events: Sequence[ReadingReceived], *, now: datetime) -> None:
    """Most events show by themselves that all is well; only the rest are looked up in the store."""
    eans = {event.ean for event in events}
    sites = sites_of(eans)
    live = defaultdict(list)
    for channel, *finding in run(LIVE, channels=[id for ean in eans for id in channels_of(ean)]):
        live[channel].append(Live(*finding))

    highest_of: dict[DayKey, int] = {}
    peaks: set[DayKey] = set()
    idle: set[DayKey] = set()
    over = set()
    for event in events:
        channel, site = channel_of(event.ean, event.direction), sites.get(event.ean, UNKNOWN_SITE)
        key, highest = (channel, grid.day_number(event.day)), max(event.values)
        if highest > values.UNUSUAL_FLOOR or highest > site.suspect_above:
            highest_of[key] = max(highest, highest_of.get(key, 0))
        elif not highest and event.ean in sites and _ends_a_day_of_import(event, site):
            idle.add(key)
        if own := live.get(channel):
            touched = {each.kind for each in own if _overlap(each, event)}
            if not touched.isdisjoint(values.PEAK_KINDS):
                peaks.add(key)
            if Kind.NO_IMPORT in touched:
                idle.add(key)
            over |= {each.id for each in own if _is_over(each, event, now)}
    if peaks := peaks | values.suspect_days(highest_of, sites):
        values.check_peaks(sorted(peaks), sites, now=now)
    if idle:
        values.check_idle_weeks(sorted(idle), now=now)
    close(over, "Good readings have come since.", now=now)

    reported = {
        ean_of(id) for id, own in live.items() for each in own if each.kind == Kind.UNREGISTERED
    }
    unreported = eans - sites.keys() - reported
    _report_unregistered({e.ean: e for e in reversed(events) if e.ean in unreported}.values(), now)


@transaction.atomic
def recheck_connections(eans: Collection[str], *, now: datetime) -> None:
    """Judges all that is stored again, by the connections' present capacity and off-peak hours."""
    buffer, sites = buffer_for(eans), sites_of(eans)
    spans = [
        (id, each.first_slot, each.end_slot)
        for id, each in buffer.channels.items()
        if each.first_slot and each.end_slot
    ]
    derive(
        buffer,
        [span for span in spans if buffer.channels[span[0]].registers_end_slot],
        sites,
        now=now,
    )
    buffer.save(now=now)
    for channel, start, end in spans:
        first, last = grid.days_of(np.array([start, end - 1])).tolist()
        values.check_peaks([(channel, day) for day in range(first, last + 1)], sites, now=now)
    Point.objects.filter(ean__in=sites).update(awaits_connection=False)


def take_up_registered(*, now: datetime) -> None:
    """For the EANs that had readings before they had a connection."""
    registered = Connection.objects.values("ean")
    awaiting = Point.objects.filter(awaits_connection=True, ean__in=registered)
    for ean in awaiting.values_list("ean", flat=True)[:1000]:
        recheck_connections([ean], now=now)
    reported = open_findings().filter(kind=Kind.UNREGISTERED, channel__point__in=registered)
    close(list(reported.values_list("pk", flat=True)), "It has been registered.", now=now)


def _overlap(finding: Live, event: ReadingReceived) -> bool:
    return finding.starts_at < event.ends_at and event.starts_at < finding.ends_at


def _is_over(finding: Live, event: ReadingReceived, now: datetime) -> bool:
    if not (until := event.measured_until):
        return False
    if finding.kind == Kind.SILENT_METER:
        return until > now - timedelta(days=settings.KESTREL_SILENT_AFTER_DAYS)
    return finding.kind == Kind.NO_IMPORT and any(event.values) and until > finding.ends_at


def _ends_a_day_of_import(event: ReadingReceived, site: Site) -> bool:
    electric = event.direction == Direction.IMPORT and site.commodity == Commodity.ELECTRICITY
    return electric and event.measured_until == midnight(event.day + DAY)


def _report_unregistered(events: Collection[ReadingReceived], now: datetime) -> None:
    detail = "It has readings, but no connection."
    Finding.objects.bulk_create(
        Finding(
            channel_id=channel_of(event.ean, event.direction),
            kind=Kind.UNREGISTERED,
            detail=detail,
            starts_at=event.starts_at,
            ends_at=event.ends_at,
            opened_at=now,
        )
        for event in events
    )
