"""Housekeeping: oldest first, so that whole pages come free, and in short transactions."""

from datetime import datetime, timedelta
from itertools import takewhile

from django.conf import settings
from django.db import transaction

from kestrel.core import sql
from kestrel.events.models import FeedEntry
from kestrel.events.operations import days
from kestrel.events.operations.feed import sequence_feed

ENTRIES_AT_ONCE = 1000
ROWS_AT_ONCE = 20_000


def prune(*, now: datetime) -> int:
    """Returns how many events left the feed. Their rows go once their whole day has."""
    days.begin_day(now=now)
    before = now - timedelta(days=settings.KESTREL_KEEP_EVENTS_DAYS)
    _delete_older("events_receipt", "handled_at", before)
    seen_before = now - timedelta(days=settings.KESTREL_KEEP_SEEN_DAYS)
    _delete_older("events_seencloudevent", "seen_at", seen_before)
    sql.run("DELETE FROM events_bundle WHERE lane_id NOT IN (SELECT id FROM events_lane)")
    while sequence_feed():
        pass
    gone = 0
    while events := _shorten_feed(before, now=now):
        gone += events
    days.drop_past_days()
    return gone


@transaction.atomic
def _shorten_feed(before: datetime, *, now: datetime) -> int:
    """The last entry to go stays behind, to mark where the feed now starts."""
    sql.lock(sql.Lock.FEED)
    entries = FeedEntry.objects.filter(pruned=False, position__isnull=False).order_by("position")
    # One from a clock that ran ahead goes with those that follow it.
    entries = entries.filter(published_at__lte=now)
    oldest = entries.values_list("published_at", "position", "event_ids__len")[:ENTRIES_AT_ONCE]
    old = list(takewhile(lambda entry: entry[0] < before, oldest))
    if old:
        _, last, _ = old[-1]
        FeedEntry.objects.filter(position__lt=last).delete()
        FeedEntry.objects.filter(position=last).update(pruned=True)
    return sum(events for _, _, events in old)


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
