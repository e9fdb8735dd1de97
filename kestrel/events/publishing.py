"""The outbox: events and their deliveries, written in the publisher's own transaction."""

import msgspec
from django.db import connection
from django.db.transaction import TransactionManagementError
from django.utils import timezone

from kestrel.core import sql
from kestrel.events.delivery import bundles, wakeups
from kestrel.events.messages import Event
from kestrel.events.monitoring import causes

# One statement, however many events and subscribers there are. Subscriptions are read from their
# rows, so that code from before a deploy also feeds the subscribers that came with it.
APPEND = f"""
WITH event AS (
    INSERT INTO events_storedevent (type, schema_version, subject, data, published_at,
                                    correlation_id, causation_id, traceparent)
    SELECT (%(types)s::text[])[kind], (%(versions)s::int[])[kind], subject, data, %(now)s,
           coalesce(correlation_id, (%(correlation_ids)s::text[])[1]),
           CASE WHEN correlation_id IS NULL THEN (%(causation_ids)s::uuid[])[1]
                ELSE causation_id END,
           CASE WHEN correlation_id IS NULL THEN (%(traceparents)s::text[])[1]
                ELSE traceparent END
    FROM unnest(%(kinds)s::int[], %(subjects)s::text[], %(data)b::bytea[],
                %(correlation_ids)s::text[], %(causation_ids)s::uuid[], %(traceparents)s::text[])
         AS given (kind, subject, data, correlation_id, causation_id, traceparent)
    RETURNING id, type, subject
), bundled AS ({bundles.ADD.format(subscriptions="true")}
), feed AS (
    INSERT INTO events_feedentry (event_ids, published_at) SELECT array_agg(id ORDER BY id), %(now)s
    FROM event
), counted AS (
    INSERT INTO events_tally (name, labels, value)
    SELECT 'events_published', ARRAY[type], count(*) FROM event GROUP BY type
)
SELECT name FROM events_subscription WHERE types && %(types)s::text[] AND paused_at IS NULL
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
    correlation_ids, causation_ids, traceparents = zip(*causes.causes_of(subjects), strict=True)
    subscribers = sql.run(
        APPEND,
        kinds=[kinds.setdefault(type(event), len(kinds) + 1) for event in events],
        types=[kind.type_name for kind in kinds],
        versions=[kind.schema_version for kind in kinds],
        subjects=subjects,
        data=list(map(_encode, events)),
        now=timezone.now(),
        correlation_ids=list(correlation_ids),
        causation_ids=list(causation_ids),
        traceparents=list(traceparents),
    )
    wakeups.after_commit([name for (name,) in subscribers])
