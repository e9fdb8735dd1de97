"""Which worker has which partition, and which batch of it comes next.

A claim commits before the work starts, and counts as a crash until it is released: a crash cannot
roll that back. Its lease keeps others out until the partition's lock does, and during a call to
another system, when no lock is held. The tables call a partition a lane.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from kestrel.core import sql
from kestrel.events.delivery import bundles, recent
from kestrel.events.messages import Envelope
from kestrel.events.models import ParkedSubject, Partition
from kestrel.events.subscribing import Subscriber

LEASE = timedelta(seconds=2)
LOCK_TIMEOUT = "30s"

HAS_WORK = """
s.paused_at IS NULL AND coalesce(greatest(s.waits_until, lane.backoff_until) <= %(now)s, true) AND (
    (SELECT min(first_event_id) FROM events_bundle WHERE lane_id = lane.id) IS NOT NULL
    OR (SELECT min(retry_at) FROM events_parkedsubject WHERE lane_id = lane.id) <= %(now)s
)
"""

CLAIM = f"""
UPDATE events_lane lane
SET token = token + 1, crashes = crashes + 1, claimed_at = %(now)s, leased_until = %(until)s
FROM events_subscription s
WHERE s.id = lane.subscription_id AND coalesce(lane.leased_until <= %(now)s, true) AND lane.id = (
    SELECT id FROM (
        SELECT lane.id
        FROM events_subscription s JOIN events_lane lane ON lane.subscription_id = s.id
        -- A subscription to types that this code does not handle is for newer code.
        WHERE s.name = %(name)s AND s.types <@ %(types)s::text[]
          AND coalesce(lane.leased_until <= %(now)s, true) AND {HAS_WORK}
        ORDER BY lane.claimed_at NULLS FIRST OFFSET 0
    ) longest_waiting
    WHERE pg_try_advisory_xact_lock({sql.Lock.PARTITION}, id) LIMIT 1
)
RETURNING lane.id, s.id, token, turns, backoffs, works_at, crashes - 1, careful_up_to, suspect,
          blamed, s.began_after, s.failures_in_a_row
"""

LOCK = f"""
SELECT set_config('lock_timeout', '{LOCK_TIMEOUT}', true),
       set_config('statement_timeout', %(busy)s, true),
       set_config('idle_in_transaction_session_timeout', %(idle)s, true),
       pg_advisory_xact_lock({sql.Lock.PARTITION}, %(partition)s::int)
"""

# A statement of its own, or part of a larger one.
RELEASE = """
UPDATE events_lane
SET crashes = 0, blamed = false, turns = turns + 1, leased_until = %(leased_until)s,
    works_at = %(works_at)s, backoffs = %(backoffs)s, backoff_until = %(backoff_until)s
WHERE id = %(partition)s AND token = %(token)s
"""


@dataclass(frozen=True)
class Claim:
    """A partition and its subscription when they were claimed; the models explain the fields."""

    subscriber: Subscriber
    at: datetime
    partition_id: int
    subscription_id: int
    token: int
    batches: int
    backoffs: int
    works_at: int
    crashes: int
    careful_up_to: int
    suspect: int
    blamed: bool
    began_after: int
    failures_in_a_row: int

    def lock(self) -> None:
        """Until the transaction ends. The timeouts free it even if this process freezes."""
        milliseconds = int(self.subscriber.timeout_seconds * 1000)
        sql.run(
            LOCK, partition=self.partition_id, busy=str(milliseconds), idle=str(2 * milliseconds)
        )

    def is_current(self) -> bool:
        """False once the lease has run out and another worker has claimed the partition."""
        return Partition.objects.filter(pk=self.partition_id, token=self.token).exists()

    def release_values(self, **changes: Any) -> dict[str, Any]:
        return {
            "partition": self.partition_id,
            "token": self.token,
            "leased_until": None,
            "works_at": self.works_at,
            "backoffs": self.backoffs,
            "backoff_until": None,
        } | changes

    def release(self, **changes: Any) -> None:
        sql.run(RELEASE, **self.release_values(**changes))


def lease_of(subscriber: Subscriber) -> timedelta:
    """A call to another system keeps its partition well past its deadline, or the watchdog's."""
    if subscriber.deadline_seconds:
        return LEASE + timedelta(seconds=2 * subscriber.deadline_seconds + 1)
    return LEASE + timedelta(seconds=subscriber.hung_after_seconds if subscriber.outside else 0)


def claim(subscriber: Subscriber, *, now: datetime) -> Claim | None:
    """A partition that has work and no worker."""
    until = now + lease_of(subscriber)
    rows = sql.run(CLAIM, name=subscriber.name, types=list(subscriber.types), now=now, until=until)
    return Claim(subscriber, now, *rows[0]) if rows else None


def subscribers_with_work(*, now: datetime) -> dict[str, frozenset[str]]:
    """With the types that each is subscribed to. A worker may be busy with that work already."""
    rows = sql.run(
        f"""
        SELECT DISTINCT s.name, s.types
        FROM events_subscription s JOIN events_lane lane ON lane.subscription_id = s.id
        WHERE {HAS_WORK}
        """,
        now=now,
    )
    return {name: frozenset(types) for name, types in rows}


# Pending rows are tracked, not a position: an event whose transaction commits late is still found.
# These three give what `recent.load` takes.
OLDEST = """
SELECT event_ids[:%(size)s - ahead], published_at FROM (
    SELECT *, sum(cardinality(event_ids)) OVER queue - cardinality(event_ids) AS ahead
    FROM events_bundle WHERE lane_id = %(partition)s
    WINDOW queue AS (ORDER BY first_event_id ROWS UNBOUNDED PRECEDING)
    ORDER BY first_event_id LIMIT %(size)s
) oldest WHERE ahead < %(size)s
"""

# The first pending event of one of the newest subjects, a different one each time.
PROBE = f"""
WITH newest AS (
    SELECT ARRAY(
        SELECT id FROM (
            SELECT unnest(event_ids) FROM (
                SELECT event_ids FROM events_bundle WHERE lane_id = %(partition)s
                ORDER BY first_event_id DESC LIMIT 100
            ) last_bundles
        ) event (id) ORDER BY 1 DESC LIMIT 100
    ) AS ids
)
SELECT ARRAY[e.id], NULL FROM (
    SELECT id, subject FROM events_storedevent WHERE subject = (
        SELECT subject FROM events_storedevent
        WHERE id = (SELECT ids[1 + mod(%(backoffs)s - 1, nullif(cardinality(ids), 0))] FROM newest)
    ) OFFSET 0
) e, events_subscription s
WHERE %(partition)s = ANY (s.lane_ids) AND {bundles.IS_PENDING} ORDER BY e.id LIMIT 1
"""

HELD = """
SELECT ARRAY(
    SELECT event_id FROM events_helddelivery WHERE parked_id = %(id)s ORDER BY 1 LIMIT %(size)s
), NULL
"""

PARKED = """
SELECT min(retry_at) <= %(now)s, min(subject) IS NOT NULL
FROM events_parkedsubject WHERE lane_id = %(partition)s
"""

HOLD = """
INSERT INTO events_helddelivery (parked_id, event_id)
SELECT * FROM unnest(%(parked)s::bigint[], %(events)s::bigint[])
"""


@dataclass(frozen=True)
class Batch:
    envelopes: list[Envelope]
    parked: ParkedSubject | None = None
    """Set when these are a parked subject's own events."""


def next_batch(claim: Claim, *, size: int, parked_first: bool = False) -> Batch:
    """The caller holds the partition's lock."""
    [(retry_is_due, any_parked)] = sql.run(PARKED, partition=claim.partition_id, now=claim.at)
    # Retries and new events alternate, so that neither can starve the other.
    if retry_is_due and (parked_first or claim.batches % 2):
        return _retry(claim, size)
    envelopes = _load(
        PROBE if claim.backoffs else OLDEST,
        partition=claim.partition_id,
        size=size,
        backoffs=claim.backoffs,
    )
    if retry_is_due and not envelopes:
        return _retry(claim, size)
    if envelopes and envelopes[0].number <= claim.began_after:
        envelopes = [each for each in envelopes if each.number <= claim.began_after]
    return Batch(_without_parked(claim, envelopes) if any_parked else envelopes)


def hold(parked_ids: dict[int, int]) -> None:
    """Puts each of these events, which have left their bundles, behind its parked subject."""
    sql.run(HOLD, events=list(parked_ids), parked=list(parked_ids.values()))


def _retry(claim: Claim, size: int) -> Batch:
    parked = ParkedSubject.objects.filter(lane_id=claim.partition_id).earliest("retry_at")
    alone = parked.attempts or parked.event_id <= claim.began_after
    return Batch(_load(HELD, id=parked.pk, size=1 if alone else size), parked)


def _without_parked(claim: Claim, envelopes: list[Envelope]) -> list[Envelope]:
    parked = dict(
        sql.run(
            """
            SELECT subject, id FROM events_parkedsubject
            WHERE lane_id = %(partition)s AND subject = ANY (%(subjects)s::text[])
            """,
            partition=claim.partition_id,
            subjects=[each.subject for each in envelopes],
        )
    )
    if parked:
        behind = {e.number: parked[e.subject] for e in envelopes if e.subject in parked}
        bundles.remove(claim.partition_id, list(behind))
        hold(behind)
    return [each for each in envelopes if each.subject not in parked]


def _load(statement: str, **values: int) -> list[Envelope]:
    return recent.load(sql.run(statement, **values))
