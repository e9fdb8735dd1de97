"""Keeps the findings in step with what a check saw: one per episode, closed when it is gone."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Q

from apps.metering.models import Finding
from apps.metering.store import grid
from apps.metering.store.buffer import Span

# Trouble of one kind that returns within a week is the same episode. A connection that is too
# small for its use stays so for longer.
EPISODE_GAP = timedelta(days=7)
LONGER_GAPS = {Finding.Kind.OVER_CAPACITY: timedelta(days=90)}

CHANGING = ["detail", "starts_at", "ends_at", "spans", "closed_at", "resolution"]


class Sighting(NamedTuple):
    channel: int
    kind: Finding.Kind
    start: int
    end: int
    detail: str


def record_findings(
    kinds: Collection[str], checked: Sequence[Span], sightings: Iterable[Sighting], *, now: datetime
) -> None:
    """Within the checked spans, these sightings are now all that there is of these kinds."""
    if not checked:
        return
    # A warning that staff dismissed stays closed for the rest of its episode.
    live = Q(closed_at=None) | ~Q(closed_by="") & ~Q(kind__in=Finding.HOLDING)
    stored = Finding.objects.filter(live, kind__in=kinds, channel__in={span[0] for span in checked})
    findings: defaultdict[int, list[Finding]] = defaultdict(list)
    before = {}
    for finding in stored.order_by("pk").select_for_update():
        findings[finding.channel_id].append(finding)
        before[finding.pk] = finding.spans
    for channel, start, end in checked:
        for finding in findings[channel]:
            finding.spans = _without(finding.spans, start, end)
    for sighting in sorted(sightings):
        _add(sighting, findings[sighting.channel], now)

    changed = [
        each for own in findings.values() for each in own if each.spans != before.get(each.pk)
    ]
    for finding in changed:
        if finding.spans:
            finding.starts_at = grid.start_of(finding.spans[0][0])
            finding.ends_at = grid.start_of(finding.spans[-1][1])
        elif not finding.closed_at:
            finding.closed_at, finding.resolution = now, "The data no longer shows it."
    Finding.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["id"], update_fields=CHANGING
    )


def _add(sighting: Sighting, findings: list[Finding], now: datetime) -> None:
    starts_at, ends_at = grid.start_of(sighting.start), grid.start_of(sighting.end)
    gap = LONGER_GAPS.get(sighting.kind, EPISODE_GAP)
    for finding in findings:
        near = finding.starts_at - gap <= ends_at and starts_at <= finding.ends_at + gap
        if finding.kind == sighting.kind and near:
            break
    else:
        finding = Finding(
            channel_id=sighting.channel,
            kind=sighting.kind,
            opened_at=now,
            ends_at=ends_at,
            starts_at=starts_at,
        )
        findings.append(finding)
    if not finding.spans or sighting.start <= finding.spans[0][0]:
        finding.detail = sighting.detail
    finding.spans = _with(finding.spans, sighting.start, sighting.end)
    finding.ends_at = max(finding.ends_at, ends_at)


def _without(spans: list[list[int]], start: int, end: int) -> list[list[int]]:
    parts = [
        part for low, high in spans for part in ([low, min(high, start)], [max(low, end), high])
    ]
    return [[low, high] for low, high in parts if low < high]


def _with(spans: list[list[int]], start: int, end: int) -> list[list[int]]:
    merged: list[list[int]] = []
    for low, high in sorted([*spans, [start, end]]):
        if merged and low <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], high)
        else:
            merged.append([low, high])
    return merged


def close(ids: Collection[int], resolution: str, *, now: datetime, by: str = "") -> None:
    if ids:
        findings = Finding.objects.filter(pk__in=ids, closed_at=None)
        findings.update(closed_at=now, closed_by=by, resolution=resolution)
