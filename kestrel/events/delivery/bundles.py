"""The queue: which events each partition has yet to handle, a bundle of them to a row.

A subject's later event is published once its earlier one has committed, or by the same transaction.
So it is in the same bundle or in one with only higher ids, and taking bundles in the order of their
first ids keeps each subject's order. Only whoever holds the partition's lock changes a bundle.
"""

from collections.abc import Sequence

from kestrel.core import sql

# A bundle's ids lie within one span. That keeps it small, and tells where to look for an event.
SPAN = 512

# Follows a `WITH event`, of ids, types and subjects. It may be narrowed by `s`, the subscription.
ADD = f"""
INSERT INTO events_bundle (lane_id, first_event_id, event_ids)
SELECT s.lane_ids[events_partition(event.subject, cardinality(s.lane_ids))],
       min(event.id), array_agg(event.id ORDER BY event.id)
FROM events_subscription s JOIN event ON event.type = ANY (s.types)
WHERE {{subscriptions}} GROUP BY 1, event.id / {SPAN}
"""

# Whether the event `e` waits in a partition of the subscription `s`.
IS_PENDING = f"""
EXISTS (
    SELECT FROM events_bundle
    WHERE lane_id = s.lane_ids[events_partition(e.subject, cardinality(s.lane_ids))]
      AND first_event_id BETWEEN e.id - {SPAN} AND e.id AND e.id = ANY (event_ids) OFFSET 0
)
"""

REMOVE = """
WITH bundle AS MATERIALIZED (
    SELECT first_event_id AS first, cardinality(event_ids) AS had,
           ARRAY(SELECT id FROM unnest(event_ids) id WHERE id <> ALL (%(ids)s::bigint[])) AS rest
    FROM events_bundle
    WHERE lane_id = %(partition)s AND first_event_id BETWEEN %(low)s AND %(high)s
), emptied AS (
    DELETE FROM events_bundle
    WHERE lane_id = %(partition)s
      AND first_event_id = ANY (ARRAY(SELECT first FROM bundle WHERE rest = '{}'))
), shortened AS (
    UPDATE events_bundle SET event_ids = rest FROM bundle
    WHERE lane_id = %(partition)s AND first_event_id BETWEEN %(low)s AND %(high)s
      AND first_event_id = first AND cardinality(rest) BETWEEN 1 AND had - 1
)
SELECT coalesce(sum(had - cardinality(rest)), 0) FROM bundle
"""


def remove(partition: int, numbers: Sequence[int]) -> int:
    """Returns how many of these events were still there."""
    if not numbers:
        return 0
    low, high = min(numbers) - SPAN, max(numbers)
    return int(sql.run(REMOVE, partition=partition, ids=list(numbers), low=low, high=high)[0][0])
