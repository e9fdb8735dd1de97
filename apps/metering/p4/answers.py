"""What follows from a result besides its readings: questions are settled, rejections are found."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from apps.contracts.models import Commodity
from apps.metering.models import Finding
from apps.metering.p4.models import Question
from apps.metering.p4.readings import Answer
from apps.metering.queries.sites import sites_of
from apps.metering.store import grid
from apps.metering.store.buffer import DayBuffer
from apps.metering.store.channels import Direction, channel_of
from apps.metering.store.tables import write_channels
from apps.metering.validation.episodes import Sighting, record_findings
from kestrel.core.periods import Period
from kestrel.core.sql import run

AT_ONCE = 1000

# Returns the positions, from 1, of the answers whose question had been settled before.
SETTLE = """
    WITH answer AS (
        SELECT id, due_at, is_whole, position
        FROM unnest(%(eans)s::text[], %(days)s::date[], %(reasons)s::text[], %(whole)s::bool[])
            WITH ORDINALITY AS given (ean, day, reason, is_whole, position)
        JOIN p4_question USING (ean, day, reason)
    ), settled AS (
        UPDATE p4_question SET due_at = NULL
        WHERE id IN (SELECT id FROM answer WHERE is_whole AND due_at IS NOT NULL)
    )
    SELECT position FROM answer WHERE due_at IS NULL
"""


def note_answers(answers: Sequence[Answer], *, now: datetime) -> None:
    for start in range(0, len(answers), AT_ONCE):
        _note(answers[start : start + AT_ONCE], now)


@transaction.atomic
def _note(answers: Sequence[Answer], now: datetime) -> None:
    """A rejection says nothing of a day that is in already, and is over once the day comes."""
    _make_channels({each.ean for each in answers if each.rejection})
    settled = run(
        SETTLE,
        eans=[each.ean for each in answers],
        days=[each.day for each in answers],
        reasons=[each.reason for each in answers],
        whole=[each.is_whole and not each.rejection for each in answers],
    )
    known = {position for (position,) in settled}
    seen = [_sighting(each, now) for n, each in enumerate(answers, 1) if n not in known]
    for kind in {each.kind for each in seen}:
        own = [each for each in seen if each.kind == kind]
        came = {(each.channel, each.start, each.end) for each in own if not each.detail}
        rejected = [x for x in own if x.detail and (x.channel, x.start, x.end) not in came]
        record_findings([kind], [(x.channel, x.start, x.end) for x in own], rejected, now=now)


def _make_channels(eans: set[str]) -> None:
    """A finding needs one, and a meter that is rejected from its first day has none."""
    if eans:
        registered = {ean: site.commodity for ean, site in sites_of(eans).items()}
        buffer = DayBuffer({ean: registered.get(ean, Commodity.ELECTRICITY) for ean in eans})
        write_channels(buffer.channel(channel_of(ean, Direction.IMPORT)) for ean in eans)


def _sighting(answer: Answer, now: datetime) -> Sighting:
    is_fine = answer.reason == Question.Reason.INTERVALS
    kind = Finding.Kind.P4_INT_REJECTED if is_fine else Finding.Kind.P4_DAY_REJECTED
    slots = grid.slots_of(Period.day(answer.day or timezone.localdate(now)))
    channel = channel_of(answer.ean, Direction.IMPORT)
    return Sighting(channel, kind, slots.start, slots.stop, answer.rejection)
