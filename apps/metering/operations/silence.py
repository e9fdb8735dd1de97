"""Meters under contract that have stopped sending."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.contracts.models import Contract
from apps.metering.models import Finding
from apps.metering.queries.sites import sites_of
from apps.metering.store import grid
from apps.metering.store.buffer import DayBuffer
from apps.metering.store.channels import Direction, direction_of, ean_of
from apps.metering.store.tables import write_channels
from apps.metering.validation.episodes import close
from apps.metering.validation.wording import moment
from kestrel.core.periods import midnight
from kestrel.core.sql import run

# One channel for each meter: its import, or else an export that it has sent before.
SILENT = f"""
    SELECT DISTINCT ON (connection_id) connection_id::bigint * 2 + side, starts_on,
        measured_end_slot
    FROM {Contract._meta.db_table} AS contract CROSS JOIN generate_series(0, 1) AS side
    LEFT JOIN metering_channel AS channel ON channel.id = connection_id::bigint * 2 + side
    WHERE status = 'signed' AND starts_on <= %(since)s AND coalesce(ends_on > %(today)s, true)
        AND (measured_end_slot < %(slot)s OR measured_end_slot IS NULL AND side = 0)
    ORDER BY connection_id, side
"""
LACKING = {Direction.IMPORT: "reading", Direction.EXPORT: "export reading"}


def report_silent_meters(*, now: datetime) -> None:
    """Opens a finding for each, and closes those that send again or are no longer supplied."""
    since = now - timedelta(days=settings.KESTREL_SILENT_AFTER_DAYS)
    rows = run(
        SILENT,
        since=timezone.localdate(since),
        today=timezone.localdate(now),
        slot=grid.slot_of(since),
    )
    silent = [(id, max(end or 0, grid.slot_of(midnight(starts_on)))) for id, starts_on, end in rows]
    eans = {ean_of(channel) for channel, _ in silent}
    findings = Finding.objects.filter(kind=Finding.Kind.SILENT_METER)
    still_open = findings.filter(closed_at=None).values_list("pk", "channel__point")
    close(
        [id for id, ean in still_open if ean not in eans],
        "It is no longer silent, or no longer supplied.",
        now=now,
    )
    for start in range(0, len(silent), 1000):
        _report(dict(silent[start : start + 1000]), now)


@transaction.atomic
def _report(slots: dict[int, int], now: datetime) -> None:
    """A finding that staff dismissed covers its silence for as long as that lasts."""
    sites = sites_of([ean_of(channel) for channel in slots])
    buffer = DayBuffer({ean: site.commodity for ean, site in sites.items()})
    for finding in Finding.objects.filter(kind=Finding.Kind.SILENT_METER, channel__in=list(slots)):
        same_silence = grid.slot_of(finding.starts_at) == slots.get(finding.channel_id)
        if finding.closed_at is None or (finding.closed_by and same_silence):
            slots.pop(finding.channel_id, None)
    if slots:
        write_channels(map(buffer.channel, slots))
    Finding.objects.bulk_create(
        Finding(
            channel_id=channel,
            kind=Finding.Kind.SILENT_METER,
            detail=f"No {LACKING[direction_of(channel)]} since {moment(slot)}.",
            starts_at=grid.start_of(slot),
            ends_at=now,
            opened_at=now,
        )
        for channel, slot in slots.items()
    )
