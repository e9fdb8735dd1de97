"""The event log is a table a day, so that retention drops a table and deletes no rows.

A day is a range of ids, not of times, and begins when the sequence is moved to the spare table that
stands ready. So a publisher always has a table, whatever the clock says and however long no worker
has run, and an id alone tells which table has its event.
"""

import logging
from dataclasses import dataclass
from datetime import datetime

from django.db import OperationalError, transaction
from django.utils import timezone
from psycopg.errors import LockNotAvailable

from kestrel.core import sql
from kestrel.events.models import StoredEvent

logger = logging.getLogger(__name__)

IDS_A_DAY = 10**11
# A day with more pending deliveries than this stays whole, until its subscribers have caught up.
MOST_TO_CARRY_OVER = 200_000
# Publishers queue behind a drop that waits for its lock. This is less than `deadlock_timeout`.
PATIENCE = "SET LOCAL lock_timeout = '500ms'"
SEQUENCE = "events_storedevent_id_seq"

TABLES = """
SELECT relname::text FROM pg_inherits JOIN pg_class ON oid = inhrelid
WHERE inhparent = 'events_storedevent'::regclass
"""

UNDELIVERED = """
SELECT ARRAY(
    SELECT event_id FROM events_helddelivery WHERE event_id BETWEEN %(first)s AND %(last)s
    UNION ALL
    SELECT unnest(event_ids) FROM events_bundle WHERE first_event_id BETWEEN %(first)s AND %(last)s
    LIMIT %(most)s + 1
)
"""

IS_ON_THE_FEED = """
SELECT FROM events_feedentry WHERE NOT pruned AND event_ids[1] <= %(last)s
ORDER BY event_ids[1] LIMIT 1
"""


@dataclass(frozen=True, order=True)
class Day:
    number: int
    table: str

    @property
    def first(self) -> int:
        return self.number * IDS_A_DAY

    @property
    def last(self) -> int:
        return self.first + IDS_A_DAY - 1


@transaction.atomic
def begin_day(*, now: datetime) -> None:
    """Unless the present table is empty or today's. It takes no lock that a publisher waits for."""
    sql.lock(sql.Lock.EVENT_DAYS)
    present = _present()
    spare = _days()[-1]
    if spare.number > present:
        events = StoredEvent.objects.filter(pk__gte=present * IDS_A_DAY).order_by("pk")
        began = events.values_list("published_at", flat=True).first()
        if began is None or timezone.localdate(began) == timezone.localdate(now):
            return
        sql.run(f"SELECT setval('{SEQUENCE}', {spare.first})")
    # A day ahead, since a statement that is under way would not see the new table.
    following = Day(spare.number + 1, f"events_day_{spare.number + 1}")
    _create(following)
    _attach(following)


def drop_past_days() -> None:
    """Those that have left the feed. What is in use, as by a backup, is left for the next time."""
    present = _present()
    try:
        for day in _days():
            if day.number < present:
                _drop(day)
    except OperationalError as error:
        if not isinstance(error.__cause__, LockNotAvailable):
            raise
        logger.warning("The event log is in use, so a day that is past its retention stays for now")


@transaction.atomic
def _drop(day: Day) -> None:
    """Its undelivered events move to a small table, which takes its place."""
    sql.lock(sql.Lock.EVENT_DAYS)
    if day not in _days() or sql.run(IS_ON_THE_FEED, last=day.last):
        return
    sql.lock(sql.Lock.SUBSCRIPTIONS)  # a backfill may be about to want these events
    sql.run(PATIENCE)
    sql.run(f"LOCK TABLE {day.table} IN SHARE MODE")  # a slow publisher may have been at it
    if sql.run(IS_ON_THE_FEED, last=day.last):
        return
    [(undelivered,)] = sql.run(UNDELIVERED, first=day.first, last=day.last, most=MOST_TO_CARRY_OVER)
    if len(undelivered) > MOST_TO_CARRY_OVER:
        return
    kept = list(set(undelivered))
    if kept and not sql.run(f"SELECT FROM {day.table} OFFSET {len(kept)} LIMIT 1"):
        return
    # Under another name, or a backup that is just starting would find it empty and not know.
    rest = Day(day.number, f"events_day_{day.number}_last_{len(kept)}")
    if kept:
        # It is not yet part of the log, so whoever tails that does not get these again.
        _create(rest)
        events = f"SELECT * FROM {day.table} WHERE id = ANY (%(ids)s::bigint[])"
        sql.run(f"INSERT INTO {rest.table} {events}", ids=kept)
    sql.run(f"DROP TABLE {day.table}")
    if kept:
        _attach(rest)


def _present() -> int:
    return int(sql.run(f"SELECT last_value FROM {SEQUENCE}")[0][0] // IDS_A_DAY)


def _days() -> list[Day]:
    return sorted(Day(int(table.split("_")[2]), table) for (table,) in sql.run(TABLES))


def _create(day: Day) -> None:
    """Vacuum would have later events fill the gaps in old pages, each of which is then logged."""
    sql.run(
        f"CREATE TABLE {day.table}"
        " (LIKE events_storedevent INCLUDING CONSTRAINTS INCLUDING INDEXES INCLUDING STORAGE)"
        " WITH (autovacuum_vacuum_insert_threshold = -1)"
    )


def _attach(day: Day) -> None:
    sql.run(
        f"ALTER TABLE events_storedevent ATTACH PARTITION {day.table}"
        f" FOR VALUES FROM ({day.first}) TO ({day.last + 1})"
    )
