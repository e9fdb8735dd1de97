"""Staff decide on findings, singly or in bulk. For a mere warning, both ways just close it."""

from collections.abc import Callable, Iterable

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from apps.metering.estimation.gaps import estimate_slots, fill_gaps
from apps.metering.models import Finding, RegisterReading
from apps.metering.operations.editing import (
    Decision,
    buffer_for,
    count_anew_from,
    discard_register_reading,
)
from apps.metering.queries.sites import UNKNOWN_SITE, Site, expected_per_year, sites_of
from apps.metering.registers.deriving import follow_changes
from apps.metering.store import codes, grid
from apps.metering.store.buffer import DayBuffer, Span
from apps.metering.store.grid import Integers
from kestrel.core.refusals import Conflict

Kind = Finding.Kind
Settle = Callable[[Finding, Decision], None]


class ComesFromRegisters(Conflict):
    pass


def accept_findings(findings: Iterable[Finding], *, decision: Decision) -> int:
    """The data is right: large values are billed, and a fallen register counts anew."""
    ways: dict[str, Settle] = {Kind.IMPOSSIBLE_VALUE: _approve, Kind.FALLING_REGISTER: _count_anew}
    return _settle(findings, ways, "Accepted", decision)


def reject_findings(findings: Iterable[Finding], *, decision: Decision) -> int:
    """The data is wrong: large values become estimates, and fallen readings are discarded."""
    ways: dict[str, Settle] = {Kind.IMPOSSIBLE_VALUE: _replace, Kind.FALLING_REGISTER: _discard}
    return _settle(findings, ways, "Rejected", decision)


@transaction.atomic
def _settle(
    findings: Iterable[Finding], ways: dict[str, Settle], verdict: str, decision: Decision
) -> int:
    """Returns how many were still open."""
    chosen = list(findings)
    buffer_for([each.ean for each in chosen])  # all the locks first, in their order
    still_open = list(Finding.objects.filter(pk__in=[each.pk for each in chosen], closed_at=None))
    for finding in still_open:
        if finding.kind in ways:
            ways[finding.kind](finding, decision)
    return Finding.objects.filter(pk__in=[each.pk for each in still_open]).update(
        closed_at=decision.at, closed_by=decision.by, resolution=f"{verdict}: {decision.reason}"
    )


def _approve(finding: Finding, decision: Decision) -> None:
    buffer, _, _, places = _impossible(finding)
    buffer.data.codes[places] |= codes.APPROVED
    buffer.save(now=decision.at)
    decision.note(_span(finding), f"Approved {len(places)} values over three times the capacity")


def _replace(finding: Finding, decision: Decision) -> None:
    """The estimates keep the rank of what they replace, so only a later reading takes over."""
    buffer, site, slots, places = _impossible(finding)
    if not len(slots):
        return
    if codes.FROM_REGISTERS[buffer.data.codes[places]].any():
        raise ComesFromRegisters(
            f"{finding} comes from a register reading; correct or discard that."
        )
    per_year = expected_per_year({finding.ean}).get(finding.channel_id, 0)
    values = estimate_slots(buffer, finding.channel_id, slots, site, per_year)
    stamp = codes.stamp_for(decision.at, codes.Source.STAFF)
    buffer.data.set(places, values, buffer.data.codes[places] | codes.ESTIMATE, stamp)
    follow_changes(buffer, {finding.ean: site}, now=decision.at)
    buffer.save(now=decision.at)
    decision.note(_span(finding), f"Estimated {len(slots)} values over three times the capacity")


def _count_anew(finding: Finding, decision: Decision) -> None:
    while reading := _fallen(finding).first():
        count_anew_from(reading, decision=decision)
    buffer = buffer_for([finding.ean])
    fill_gaps(buffer, {finding.ean: range(*_span(finding)[1:])}, now=decision.at)
    buffer.save(now=decision.at)


def _discard(finding: Finding, decision: Decision) -> None:
    for reading in _fallen(finding).select_related("meter"):
        discard_register_reading(reading, decision=decision)


def _impossible(finding: Finding) -> tuple[DayBuffer, Site, Integers, Integers]:
    """With their slots, and their places in the buffer."""
    buffer, span = buffer_for([finding.ean]), _span(finding)
    site = sites_of([finding.ean]).get(finding.ean, UNKNOWN_SITE)
    places = buffer.span(*span)
    data = buffer.data[places]
    wrong = (data.values > site.impossible_above) & (data.codes & codes.APPROVED == 0)
    return buffer, site, span[1] + np.flatnonzero(wrong), places[wrong]


def _fallen(finding: Finding) -> QuerySet[RegisterReading]:
    return RegisterReading.objects.filter(
        channel=finding.channel_id,
        status=RegisterReading.Status.FALLEN,
        read_at__range=(finding.starts_at - grid.QUARTER, finding.ends_at + grid.QUARTER),
    ).order_by("read_at")


def _span(finding: Finding) -> Span:
    return finding.channel_id, grid.slot_of(finding.starts_at), grid.slot_of(finding.ends_at)
