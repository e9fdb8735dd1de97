"""Which days to ask the hub for, and asking."""

from datetime import date, datetime, timedelta
from functools import partial

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone

from apps.contracts.models import Connection, pricings_that_need_intervals
from apps.metering.p4 import hub
from apps.metering.p4.models import Question
from apps.metering.p4.queries import MAY_ASK
from kestrel.core.periods import DAY
from kestrel.core.sql import run

# The grid operators need some of the night to read their meters.
READY_AFTER = timedelta(hours=4)
ASKED_AGAIN_AFTER = timedelta(hours=12)
# For a batch that the hub did not take, or whose sender died.
TRIED_AGAIN_AFTER = timedelta(minutes=15)

PLAN = f"""
    INSERT INTO p4_question (ean, day, reason, due_at)
    SELECT *, %(now)s FROM (
        SELECT ean, %(day)s::date AS day, %(reason)s::text AS reason
        FROM {Connection._meta.db_table}
    ) AS question
    WHERE {MAY_ASK} AND NOT EXISTS (
        SELECT FROM p4_question AS known
        WHERE (known.day, known.reason, known.ean) = (question.day, question.reason, question.ean)
    )
    ORDER BY ean
    ON CONFLICT DO NOTHING
"""

# Contracts and consent are looked at again: either may have ended since the question was planned.
CLAIM = f"""
    WITH due AS (
        SELECT id, ean, day, reason FROM p4_question WHERE due_at <= %(now)s
        ORDER BY due_at LIMIT %(most)s FOR UPDATE SKIP LOCKED
    ), judged AS (
        SELECT *, day >= %(first_day)s AND {MAY_ASK} AS may_ask FROM due AS question
    ), dropped AS (
        DELETE FROM p4_question WHERE id IN (SELECT id FROM judged WHERE NOT may_ask)
    ), claimed AS (
        UPDATE p4_question SET due_at = %(until)s WHERE id IN (SELECT id FROM judged WHERE may_ask)
    )
    SELECT may_ask, id, ean, day, reason FROM judged ORDER BY id
"""


def first_day(now: datetime) -> date:
    return timezone.localdate(now) - timedelta(days=settings.KESTREL_P4_DAYS_BACK)


def plan_questions(*, now: datetime) -> None:
    """For every day within the bound, so a late contract or a stop of some days loses nothing."""
    first, last = first_day(now), timezone.localdate(now - READY_AFTER)
    plan = partial(run, PLAN, now=now, by_time=pricings_that_need_intervals())
    for day in (first + DAY * number for number in range((last - first).days + 1)):
        plan(day=day, reason=Question.Reason.REGISTERS.value)
        if day < last:
            plan(day=day, reason=Question.Reason.INTERVALS.value)


def ask_batch(*, now: datetime) -> int:
    """Returns how many questions it sent; none when none is due."""
    while due := run(
        CLAIM,
        now=now,
        until=now + TRIED_AGAIN_AFTER,
        first_day=first_day(now),
        by_time=pricings_that_need_intervals(),
        most=settings.KESTREL_P4_BATCH,
    ):
        if batch := [row[1:] for row in due if row[0]]:
            hub.ask(batch, now=now)
            asked = Question.objects.filter(pk__in=[id for id, *_ in batch]).exclude(due_at=None)
            asked.update(due_at=now + ASKED_AGAIN_AFTER, times_asked=F("times_asked") + 1)
            return len(batch)
    return 0


def ask_again(questions: QuerySet[Question], *, now: datetime) -> int:
    """In the next round, also if they were answered."""
    return questions.update(due_at=now)
