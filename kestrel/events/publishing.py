"""The outbox: events and their deliveries, written in the publisher's own transaction."""

from itertools import cycle

import msgspec
from django.db import connection
from django.db.transaction import TransactionManagementError
from django.utils import timezone

from kestrel.core import sql
from kestrel.events.delivery import bundles, recent, wakeups
from kestrel.events.messages import Envelope, Event
from kestrel.events.monitoring import causes

# One statement, however many events and subscribers there are. Subscriptions are read from their
# rows, so that code from before a deploy also feeds the subscribers that came with it.
APPEND = f"""
WITH event AS (
    INSERT INTO events_storedevent (type, schema_version, subject, data, published_at,
                                    correlation_id, causation_id, traceparent)
    SELECT (%(types)s::text[])[kind], (%(versions)s::int[])[kind], subject, data, %(published_at)s,
           coalesce(correlation_id, (%(correlation_ids)s::text[])[1]),
           CASE WHEN correlation_id IS NULL THEN (%(causation_ids)s::uuid[])[1]
                ELSE causation_id END,
           CASE WHEN correlation_id IS NULL THEN (%(traceparents)s::text[])[1]
                ELSE traceparent END
    FROM unnest(%(kinds)s::int[], %(subjects)s::text[], %(data)b::bytea[],
                %(correlation_ids)s::text[], %(causation_ids)s::uuid[], %(traceparents)s::text[])
         AS given (kind, subject, data, correlation_id, causation_id, traceparent)
    RETURNING id, type, subject
), taker AS (
    SELECT name, paused_at, lane_ids,
           ARRAY(SELECT type FROM unnest(%(types)s::text[]) type WHERE type = ANY (types)) AS types
    FROM events_subscription WHERE types && %(types)s::text[]
), bundled AS ({bundles.ADD}
), feed AS (
    INSERT INTO events_feedentry (event_ids, published_at, correlation_ids)
    SELECT array_agg(id ORDER BY id), %(published_at)s,
           ARRAY(SELECT DISTINCT unnest(%(correlation_ids)s::text[]))
    FROM event RETURNING event_ids
), counted AS (
    INSERT INTO events_tally (name, labels, value)
    SELECT 'events_published', ARRAY[type], count(*) FROM event GROUP BY type
)
SELECT event_ids, ARRAY(SELECT name FROM taker WHERE paused_at IS NULL) FROM feed
"""

_encode = msgspec.json.Encoder().encode


def publish(*events: Event) -> None:
    """Subscribers get these once the present transaction commits, and never if it does not.

    The caller holds the lock on each subject's row. That is what makes the order of one subject's
    events the order of their commits; without it none is lost, but two may swap.
    """
    if not connection.in_atomic_block:
        raise TransactionManagementError("Publish inside the transaction that makes the change.")
    if not events or causes.is_replaying():
        return
    kinds: dict[type[Event], int] = {}
    subjects = [event.subject for event in events]
    data, why, now = list(map(_encode, events)), causes.causes_of(subjects), timezone.now()
    correlation_ids, causation_ids, traceparents = zip(*why, strict=True)
    [(numbers, subscribers)] = sql.run(
        APPEND,
        kinds=[kinds.setdefault(type(event), len(kinds) + 1) for event in events],
        types=[kind.type_name for kind in kinds],
        versions=[kind.schema_version for kind in kinds],
        subjects=subjects,
        data=data,
        published_at=now,
        correlation_ids=list(correlation_ids),
        causation_ids=list(causation_ids),
        traceparents=list(traceparents),
    )
    if subscribers:
        rows = zip(numbers, events, subjects, data, cycle(why))
        recent.keep(
            [
                Envelope(number, event.type_name, event.schema_version, subject, json, now, *cause)
                for number, event, subject, json, cause in rows
            ]
        )
    wakeups.after_commit(subscribers)
