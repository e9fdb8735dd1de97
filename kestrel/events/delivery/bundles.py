"""The queue: which events each partition has yet to handle, a bundle of them to a row.

A subject's later event is published once its earlier one has committed, or by the same transaction.
So it is in the same bundle or in one with only higher ids, and taking bundles in the order of their
first ids keeps each subject's order. Only whoever holds the partition's lock changes a bundle.
"""

from collections.abc import Sequence

from kestrel.core import sql

# A bundle's ids lie within one span. That keeps it small, and tells where to look for an event.
SPAN = 512

# Follows a `WITH` of `event` (ids, types and subjects) and of `taker` (subscriptions, with the
# types that they want). Takers that are alike get the same bundles, which are made once.
ADD = f"""
INSERT INTO events_bundle (lane_id, first_event_id, event_ids, published_at)
WITH bundle AS MATERIALIZED (
    SELECT * FROM (SELECT DISTINCT types, cardinality(lane_ids) AS partitions FROM taker) alike
    CROSS JOIN LATERAL (
        SELECT events_partition(subject, partitions) AS place, array_agg(id ORDER BY id) AS ids
        FROM event WHERE type = ANY (alike.types) GROUP BY 1, id / {SPAN}
    ) theirs
)
SELECT taker.lane_ids[place], ids[1], ids, %(published_at)s::timestamptz
FROM bundle JOIN taker ON (taker.types, cardinality(taker.lane_ids)) = (bundle.types, partitions)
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
