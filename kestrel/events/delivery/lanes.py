"""Which worker has which lane.

A claim commits before the work starts, and counts as a crash until it is released: a crash cannot
roll that back. Its lease keeps others out until the lane's lock does, and during a call to another
system, when no lock is held.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from kestrel.core import sql
from kestrel.events.models import Lane
from kestrel.events.subscribing import Subscriber

LEASE = timedelta(seconds=2)
LOCK_TIMEOUT = "30s"

HAS_WORK = """
s.paused_at IS NULL AND coalesce(lane.backoff_until <= %(now)s, true) AND (
    (SELECT min(event_id) FROM events_delivery WHERE lane_id = lane.id) IS NOT NULL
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
       pg_advisory_xact_lock({sql.Lock.PARTITION}, %(lane)s::int)
"""

# A statement of its own, or part of a larger one.
RELEASE = """
UPDATE events_lane
SET crashes = 0, blamed = false, turns = turns + 1, leased_until = %(leased_until)s,
    works_at = %(works_at)s, backoffs = %(backoffs)s, backoff_until = %(backoff_until)s
WHERE id = %(lane)s AND token = %(token)s
"""


@dataclass(frozen=True)
class Claim:
    """A lane and its subscription as they were when claimed; the models explain the fields."""

    subscriber: Subscriber
    at: datetime
    lane_id: int
    subscription_id: int
    token: int
    turns: int
    backoffs: int
    works_at: int
    crashes: int
    careful_up_to: int
    suspect: int
    blamed: bool
    began_after: int
    failures_in_a_row: int

    def lock(self) -> None:
        """Until the transaction ends. The timeouts free the lane even if this process freezes."""
        milliseconds = int(self.subscriber.timeout_seconds * 1000)
        sql.run(LOCK, lane=self.lane_id, busy=str(milliseconds), idle=str(2 * milliseconds))

    def is_current(self) -> bool:
        """False once the lease has run out and another worker has claimed the lane."""
        return Lane.objects.filter(pk=self.lane_id, token=self.token).exists()

    def release_values(self, **changes: Any) -> dict[str, Any]:
        return {
            "lane": self.lane_id,
            "token": self.token,
            "leased_until": None,
            "works_at": self.works_at,
            "backoffs": self.backoffs,
            "backoff_until": None,
        } | changes

    def release(self, **changes: Any) -> None:
        sql.run(RELEASE, **self.release_values(**changes))


def lease_of(subscriber: Subscriber) -> timedelta:
    """A call to another system keeps its lane until the watchdog has had its say."""
    return LEASE + timedelta(seconds=subscriber.hung_after_seconds if subscriber.outside else 0)


def claim(subscriber: Subscriber, *, now: datetime) -> Claim | None:
    """A lane that has work and no worker."""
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
