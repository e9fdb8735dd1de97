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
from apps.metering.store.channels import Direction, channel_of
from apps.metering.store.tables import write_channels
from apps.metering.validation.episodes import close
from apps.metering.validation.wording import moment
from kestrel.core.periods import midnight
from kestrel.core.sql import run

SILENT = f"""
    SELECT connection_id, starts_on, measured_end_slot
    FROM {Contract._meta.db_table} AS contract
    LEFT JOIN metering_channel AS channel ON channel.id = connection_id::bigint * 2
    WHERE status = 'signed' AND starts_on <= %(since)s AND coalesce(ends_on > %(today)s, true)
        AND coalesce(measured_end_slot, 0) < %(slot)s
"""


def report_silent_meters(*, now: datetime) -> None:
    """Opens a finding for each, and closes those that send again or are no longer supplied."""
    since = now - timedelta(days=settings.KESTREL_SILENT_AFTER_DAYS)
    rows = run(
        SILENT,
        since=timezone.localdate(since),
        today=timezone.localdate(now),
        slot=grid.slot_of(since),
    )
    silent = {ean: max(end or 0, grid.slot_of(midnight(starts_on))) for ean, starts_on, end in rows}
    findings = Finding.objects.filter(kind=Finding.Kind.SILENT_METER)
    still_open = findings.filter(closed_at=None).values_list("pk", "channel__point")
    close(
        [id for id, ean in still_open if ean not in silent],
        "It is no longer silent, or no longer supplied.",
        now=now,
    )
    eans = sorted(silent)
    for start in range(0, len(eans), 1000):
        _report({ean: silent[ean] for ean in eans[start : start + 1000]}, now)


@transaction.atomic
def _report(silent_from: dict[str, int], now: datetime) -> None:
    """A finding that staff dismissed covers its silence for as long as that lasts."""
    buffer = DayBuffer({ean: site.commodity for ean, site in sites_of(silent_from).items()})
    slots = {channel_of(ean, Direction.IMPORT): slot for ean, slot in silent_from.items()}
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
            detail=f"No reading since {moment(slot)}.",
            starts_at=grid.start_of(slot),
            ends_at=now,
            opened_at=now,
        )
        for channel, slot in slots.items()
    )
