"""The feed for outside readers.

Ids follow the order of writing, not of committing, so a cursor over them would skip a slow commit.
One sequencer therefore numbers what has committed, and cursors run over those positions.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction

from kestrel.core import sql
from kestrel.core.paging import BadCursor
from kestrel.core.refusals import Refusal
from kestrel.events.messages import Envelope
from kestrel.events.models import FeedEntry, StoredEvent

SEQUENCE = """
WITH committed AS (
    SELECT id, row_number() OVER (ORDER BY id) AS place
    FROM (SELECT id FROM events_feedentry WHERE position IS NULL ORDER BY id LIMIT 10000) oldest
)
UPDATE events_feedentry entry
SET position = place + (SELECT coalesce(max(position), 0) FROM events_feedentry),
    stamp = floor(random() * 2147483647)
FROM committed WHERE entry.id = committed.id
RETURNING 1
"""

# A step at a time, so that a page of 100 events does not load 100 entries of 1,000.
FOLLOWING = """
WITH RECURSIVE walk AS (
    SELECT %(position)s::bigint AS position, 0 AS stamp, '{}'::bigint[] AS ids, 0 AS total
    UNION ALL
    SELECT e.position, e.stamp, e.event_ids[:%(wanted)s], total + cardinality(e.event_ids)
    FROM walk JOIN events_feedentry e ON e.position = walk.position + 1 WHERE total < %(wanted)s
)
SELECT position, stamp, ids FROM walk WHERE total > 0 ORDER BY position
"""


class CursorTooOld(Refusal):
    status = 410

    def __init__(self) -> None:
        super().__init__(
            "Events after this cursor have been pruned. Leave out `after` to start at the oldest"
            " one that is kept."
        )


class CursorFromBeforeRestore(Refusal):
    status = 410

    def __init__(self) -> None:
        super().__init__(
            "This cursor is from before a restore, or from another installation. Leave out `after`"
            " to start again; events that you have had keep their id."
        )


class Cursor(NamedTuple):
    position: int = 0
    stamp: int = 0
    read: int = 0
    """How many events of that entry."""

    def __str__(self) -> str:
        return "-".join(map(str, self))


@dataclass(frozen=True)
class FeedPage:
    envelopes: list[Envelope]
    next: Cursor


@transaction.atomic
def sequence_feed() -> int:
    sql.lock(sql.Lock.FEED)
    return len(sql.run(SEQUENCE))


def refuse_earlier_cursors() -> None:
    """After a restore: even a reader whose place is still there has to hear of it."""
    sql.run("UPDATE events_feedentry SET stamp = floor(random() * 2147483647) WHERE stamp >= 0")


def read_feed(*, after: str | None, limit: int) -> FeedPage:
    """It sequences first, so the feed needs no worker."""
    sequence_feed()
    start, rest = _resume(after)
    cursors = {
        number: start._replace(read=read)
        for read, number in enumerate(rest[:limit], start.read + 1)
    }
    for position, stamp, numbers in sql.run(
        FOLLOWING, position=start.position, wanted=limit - len(cursors)
    ):
        for read, number in enumerate(numbers[: limit - len(cursors)], 1):
            cursors[number] = Cursor(position, stamp, read)
    rows = StoredEvent.objects.in_bulk(cursors)
    if len(rows) < len(cursors):  # pruned just now
        raise CursorTooOld
    last = next(reversed(cursors.values()), start)
    return FeedPage([rows[number].envelope for number in cursors], last)


def _resume(after: str | None) -> tuple[Cursor, list[int]]:
    """The cursor, and the events of its entry that are still to be read."""
    pruned = FeedEntry.objects.filter(pruned=True).order_by("position").last()
    oldest = Cursor()
    if pruned:
        oldest = Cursor(pruned.position or 0, pruned.stamp or 0, len(pruned.event_ids))
    if not after or after == str(oldest):
        return oldest, []
    if not re.fullmatch(r"([0-9]{1,18}-){2}[0-9]{1,18}", after):
        raise BadCursor(f"{after!r} is not a cursor of this feed.")
    cursor = Cursor(*map(int, after.split("-")))
    if pruned and cursor.position <= oldest.position:
        raise CursorTooOld
    entry = FeedEntry.objects.filter(position=cursor.position).first()
    if entry is None or entry.stamp != cursor.stamp:
        raise CursorFromBeforeRestore
    return cursor, entry.event_ids[cursor.read :]
