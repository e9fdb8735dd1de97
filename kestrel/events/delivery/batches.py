"""Choosing what a lane handles next. The caller holds the lane's lock."""

from dataclasses import dataclass
from itertools import starmap

from kestrel.core import sql
from kestrel.events.delivery.lanes import Claim
from kestrel.events.envelopes import COLUMNS, Envelope
from kestrel.events.models import ParkedSubject

# Pending rows are tracked, not a position: an event whose transaction commits late is still found.
OLDEST = "SELECT event_id FROM events_delivery WHERE lane_id = %(lane)s ORDER BY 1 LIMIT %(size)s"

# The first pending event of one of the newest subjects, a different one each turn.
PROBE = """
WITH newest AS (
    SELECT ARRAY(
        SELECT event_id FROM events_delivery WHERE lane_id = %(lane)s ORDER BY 1 DESC LIMIT 100
    ) AS ids
)
SELECT d.event_id
FROM events_storedevent e JOIN events_delivery d ON d.event_id = e.id AND d.lane_id = %(lane)s
WHERE e.subject = (
    SELECT subject FROM events_storedevent, newest
    WHERE id = ids[1 + mod(%(backoffs)s - 1, nullif(cardinality(ids), 0))]
)
ORDER BY 1 LIMIT 1
"""

HELD = "SELECT event_id FROM events_helddelivery WHERE parked_id = %(id)s ORDER BY 1 LIMIT %(size)s"

PARKED = """
SELECT min(retry_at) <= %(now)s, min(subject) IS NOT NULL
FROM events_parkedsubject WHERE lane_id = %(lane)s
"""

HOLD = """
WITH moved AS (
    DELETE FROM events_delivery WHERE lane_id = %(lane)s AND event_id = ANY (%(events)s::bigint[])
)
INSERT INTO events_helddelivery (parked_id, event_id)
SELECT * FROM unnest(%(parked)s::bigint[], %(events)s::bigint[])
"""


@dataclass(frozen=True)
class Work:
    envelopes: list[Envelope]
    parked: ParkedSubject | None = None
    """Set when these are a parked subject's own events."""


def next_work(claim: Claim, *, size: int, parked_first: bool = False) -> Work:
    [(retry_is_due, any_parked)] = sql.run(PARKED, lane=claim.lane_id, now=claim.at)
    # Retries and new events take turns, so that neither can starve the other.
    if retry_is_due and (parked_first or claim.turns % 2):
        return _retry(claim, size)
    envelopes = _load(
        PROBE if claim.backoffs else OLDEST, lane=claim.lane_id, size=size, backoffs=claim.backoffs
    )
    if retry_is_due and not envelopes:
        return _retry(claim, size)
    if envelopes and envelopes[0].number <= claim.began_after:
        envelopes = [each for each in envelopes if each.number <= claim.began_after]
    return Work(_without_parked(claim, envelopes) if any_parked else envelopes)


def hold(claim: Claim, parked_ids: dict[int, int]) -> None:
    """Moves each of these events from the lane to behind its parked subject."""
    sql.run(HOLD, lane=claim.lane_id, events=list(parked_ids), parked=list(parked_ids.values()))


def _retry(claim: Claim, size: int) -> Work:
    parked = ParkedSubject.objects.filter(lane_id=claim.lane_id).earliest("retry_at")
    alone = parked.attempts or parked.event_id <= claim.began_after
    return Work(_load(HELD, id=parked.pk, size=1 if alone else size), parked)


def _without_parked(claim: Claim, envelopes: list[Envelope]) -> list[Envelope]:
    parked = dict(
        sql.run(
            """
            SELECT subject, id FROM events_parkedsubject
            WHERE lane_id = %(lane)s AND subject = ANY (%(subjects)s::text[])
            """,
            lane=claim.lane_id,
            subjects=[each.subject for each in envelopes],
        )
    )
    if parked:
        hold(claim, {e.number: parked[e.subject] for e in envelopes if e.subject in parked})
    return [each for each in envelopes if each.subject not in parked]


def _load(numbers: str, **values: int) -> list[Envelope]:
    statement = (
        f"SELECT {COLUMNS} FROM events_storedevent WHERE id = ANY (ARRAY({numbers})) ORDER BY id"
    )
    return list(starmap(Envelope, sql.run(statement, **values)))
