"""How far behind the subscribers are. Read from the tables, so it holds with no worker alive."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings

from kestrel.core import sql
from kestrel.events.delivery import bundles
from kestrel.events.messages import Event, Gone, decode
from kestrel.events.models import Delivery, Heartbeat

SWEEP_IS_OVERDUE_AFTER = timedelta(seconds=30)

LAGS = """
SELECT s.name, (lane.pending + parked.held)::bigint, parked.subjects, parked.dead,
       (SELECT published_at FROM events_storedevent WHERE id = least(lane.first, parked.first)),
       parked.dead_since, s.paused_at IS NOT NULL, s.outside,
       CASE WHEN EXISTS (SELECT FROM events_lane WHERE subscription_id = s.id AND backoffs > 0)
                 AND (lane.pending + parked.held > 0 OR s.paused_at IS NOT NULL)
            THEN s.last_error ELSE '' END
FROM events_subscription s,
LATERAL (
    SELECT coalesce(sum(cardinality(event_ids)), 0) AS pending, min(event_ids[1]) AS first
    FROM events_bundle WHERE lane_id = ANY (s.lane_ids)
) lane,
LATERAL (
    SELECT count(*) AS subjects, min(p.event_id) AS first,
           count(*) FILTER (WHERE retry_at IS NULL) AS dead,
           min(failed_at) FILTER (WHERE retry_at IS NULL) AS dead_since,
           coalesce(sum((SELECT count(*) FROM events_helddelivery WHERE parked_id = p.id)), 0) held
    FROM events_parkedsubject p WHERE lane_id = ANY (s.lane_ids)
) parked
WHERE s.name = coalesce(%(only)s, s.name)
ORDER BY s.name
"""

# While few deliveries are pending it goes through those, and otherwise through all the retained
# events of the subjects. The planner cannot choose: a queue's statistics are never current.
WAITING = f"""
WITH lanes AS (SELECT lane_ids FROM events_subscription WHERE name = %(name)s),
pending AS (
    SELECT ARRAY(
        SELECT event_id FROM events_delivery WHERE lane_id = ANY (lane_ids) LIMIT %(many)s
    ) AS ids FROM lanes
)
SELECT subject, min(published_at), bool_or(parked) FROM (
    SELECT e.subject, e.published_at, false AS parked
    FROM pending, unnest(ids) AS number, LATERAL (
        SELECT subject, published_at FROM events_storedevent WHERE id = number LIMIT 1
    ) e
    WHERE (SELECT cardinality(ids) < %(many)s FROM pending)
      AND e.subject = ANY (%(subjects)s::text[])
    UNION ALL
    SELECT e.subject, e.published_at, false
    FROM lanes s, (
        SELECT id, subject, published_at FROM events_storedevent
        WHERE subject = ANY (%(subjects)s::text[]) OFFSET 0
    ) e
    WHERE (SELECT cardinality(ids) >= %(many)s FROM pending) AND {bundles.IS_PENDING}
    UNION ALL
    SELECT p.subject, e.published_at, true
    FROM lanes, events_parkedsubject p JOIN events_storedevent e ON e.id = p.event_id
    WHERE p.lane_id = ANY (lane_ids) AND p.subject = ANY (%(subjects)s::text[])
) waiting GROUP BY subject
"""


@dataclass(frozen=True)
class Lag:
    now: datetime
    name: str
    pending: int
    """Every delivery that is not handled, parked and dead ones included."""
    parked: int
    dead: int
    pending_since: datetime | None
    dead_since: datetime | None
    paused: bool
    outside: bool
    error: str
    """Why the subscriber as a whole is backing off, if it is."""

    @property
    def oldest_pending_seconds(self) -> int:
        return _age(self.pending_since, self.now)

    @property
    def failing(self) -> bool:
        return bool(self.error)

    @property
    def trouble(self) -> str:
        """What keeps events from the subscriber, if anything does."""
        if self.error or not self.parked:
            return self.error
        return f"Failed events: {self.parked}."

    @property
    def state(self) -> str:
        states = {
            "disabled": self.paused and self.error.startswith(f"{Gone.__name__}:"),
            "paused": self.paused,
            # Another system is never late, so this is all that would tell of its failed events.
            "failing": self.failing or (self.outside and self.parked),
            "late": not self.fresh,
        }
        return next((name for name, holds in states.items() if holds), "running")

    @property
    def oldest_dead_seconds(self) -> int:
        return _age(self.dead_since, self.now)

    @property
    def fresh(self) -> bool:
        """Whether it meets the freshness objective, which other systems are not held to."""
        return self.outside or self.oldest_pending_seconds <= objective_seconds()


@dataclass(frozen=True)
class Status:
    now: datetime
    subscribers: list[Lag]
    swept_at: datetime | None

    @property
    def pending(self) -> int:
        return sum(each.pending for each in self.subscribers)

    @property
    def dead(self) -> int:
        return sum(each.dead for each in self.subscribers)

    @property
    def oldest_pending_seconds(self) -> int:
        return max((each.oldest_pending_seconds for each in self.subscribers), default=0)

    @property
    def fresh(self) -> bool:
        return all(each.fresh for each in self.subscribers)

    @property
    def inside(self) -> "Status":
        """Of the subscribers that the objective is about."""
        return Status(self.now, [x for x in self.subscribers if not x.outside], self.swept_at)

    @property
    def stopped_outside(self) -> list[Lag]:
        """The mail, webhooks and relays that are not getting their events."""
        return [each for each in self.subscribers if each.outside and each.state != "running"]

    @property
    def objective_seconds(self) -> int:
        return objective_seconds()

    @property
    def worker_alive(self) -> bool:
        return self.swept_at is not None and self.now - self.swept_at < SWEEP_IS_OVERDUE_AFTER


@dataclass(frozen=True)
class Waiting:
    since: datetime
    parked: bool


def objective_seconds() -> int:
    return int(settings.KESTREL_FRESHNESS_MINUTES * 60)


def lags(*, now: datetime, only: str | None = None) -> list[Lag]:
    return [Lag(now, *row) for row in sql.run(LAGS, only=only)]


def status(*, now: datetime) -> Status:
    return Status(now, lags(now=now), Heartbeat.objects.values_list("swept_at", flat=True).first())


def waiting_subjects(subscriber: str, subjects: Collection[str]) -> dict[str, Waiting]:
    """Those of these subjects that have an event which the subscriber has not handled."""
    rows = sql.run(WAITING, name=subscriber, subjects=list(subjects), many=30 * len(subjects))
    return {subject: Waiting(since, parked) for subject, since, parked in rows}


def waiting_events(subscriber: str, subjects: Collection[str]) -> list[Event]:
    """What the subscriber has yet to handle of these subjects, in no order."""
    behind = waiting_subjects(subscriber, subjects)
    due = Delivery.objects.filter(lane__subscription__name=subscriber, event__subject__in=behind)
    rows = due.values_list("event__type", "event__schema_version", "event__data")
    return [decode(name, version, bytes(data)) for name, version, data in rows]


def _age(since: datetime | None, now: datetime) -> int:
    return max(int((now - since).total_seconds()), 0) if since else 0
