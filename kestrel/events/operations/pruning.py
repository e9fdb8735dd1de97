"""Housekeeping: oldest first, so that whole pages come free, and in short transactions."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction

from kestrel.core import sql
from kestrel.events.models import FeedEntry, Partition
from kestrel.events.operations.feed import sequence_feed

ENTRIES_AT_ONCE = 100
ROWS_AT_ONCE = 20_000

# An entry stays while one of its events is undelivered, for a later run to come back to. The last
# one stays too: it marks where the feed now starts.
PRUNE_EVENTS = """
WITH first_pending AS MATERIALIZED (
    SELECT min((SELECT min(event_id) FROM events_delivery WHERE lane_id = lane)) AS id
    FROM unnest(%(partitions)s::int[]) lane
), old AS MATERIALIZED (
    SELECT position, event.id,
           EXISTS (SELECT FROM events_helddelivery WHERE event_id = event.id)
           OR coalesce(event.id >= (TABLE first_pending), false) AND EXISTS (
               SELECT FROM events_delivery
               WHERE lane_id = ANY (%(partitions)s::int[]) AND event_id = event.id
           ) AS undelivered
    FROM events_feedentry, unnest(event_ids) event (id) WHERE position = ANY (%(entries)s::bigint[])
), kept AS (
    UPDATE events_feedentry SET pruned = true
    WHERE position IN (SELECT position FROM old WHERE undelivered OR position = %(last)s)
    RETURNING position
), dropped AS (
    DELETE FROM events_feedentry
    WHERE position = ANY (%(entries)s::bigint[]) AND position NOT IN (TABLE kept)
), gone AS (
    DELETE FROM events_storedevent WHERE id = ANY (ARRAY(SELECT id FROM old WHERE NOT undelivered))
    RETURNING 1
)
SELECT count(*) FROM gone
"""


def prune(*, now: datetime) -> int:
    """Returns how many events went."""
    before = now - timedelta(days=settings.KESTREL_KEEP_EVENTS_DAYS)
    _delete_older("events_receipt", "handled_at", before)
    seen_before = now - timedelta(days=settings.KESTREL_KEEP_SEEN_DAYS)
    _delete_older("events_seencloudevent", "seen_at", seen_before)
    sql.run("DELETE FROM events_bundle WHERE lane_id NOT IN (SELECT id FROM events_lane)")
    while sequence_feed():
        pass
    positions = FeedEntry.objects.exclude(position=None).order_by("position")
    gone = done = 0
    while True:
        following = positions.filter(position__gt=done).values_list("position", "published_at")
        old = []
        for position, published_at in following[:ENTRIES_AT_ONCE]:
            if published_at >= before:
                break
            old.append(position or 0)
        if not old:
            return gone
        gone += _prune_entries([done, *old])
        done = old[-1]


@transaction.atomic
def _prune_entries(positions: list[int]) -> int:
    sql.lock(sql.Lock.SUBSCRIPTIONS)  # a backfill may be about to want these events
    partitions = list(Partition.objects.values_list("pk", flat=True))
    [(gone,)] = sql.run(PRUNE_EVENTS, partitions=partitions, entries=positions, last=positions[-1])
    return int(gone)


def _delete_older(table: str, column: str, before: datetime) -> None:
    statement = f"""
        WITH gone AS (
            DELETE FROM {table} WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM {table} WHERE {column} < %(before)s LIMIT {ROWS_AT_ONCE}
            )) RETURNING 1
        ) SELECT count(*) FROM gone
    """
    while sql.run(statement, before=before) == [(ROWS_AT_ONCE,)]:
        pass
