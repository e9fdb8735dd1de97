"""The first release's tables, with events in every state, go over to bundles and a table a day."""

from datetime import timedelta

import pytest
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from kestrel.core import sql
from kestrel.events import operations, queries
from kestrel.events.models import StoredEvent
from tests.events.sample import BellRang, deliver, lag, ring

# Door d has a dead letter with a ring behind it, door h was heard, and door p has 600 pending.
AS_THE_RELEASE_LEFT_IT = """
INSERT INTO events_storedevent (published_at, schema_version, type, subject, correlation_id, data)
SELECT %(now)s, 1, 'bell.rang', door, 'old', json_build_object('door', door, 'ring', n)::text::bytea
FROM generate_series(1, 603) n, coalesce((ARRAY['d', 'd', 'h'])[n], 'p') door ORDER BY n;
INSERT INTO events_feedentry (event_ids, published_at)
SELECT array_agg(id ORDER BY id), %(now)s FROM events_storedevent;
INSERT INTO events_subscription (name, types, outside, lane_ids, began_after, backfilled_from,
                                 failures_in_a_row, last_error)
VALUES ('notes', '{bell.rang}', false, '{1}', 0, 1, 0, '');
INSERT INTO events_lane (subscription_id, token, turns, backoffs, works_at, crashes, careful_up_to,
                         suspect, blamed)
VALUES (1, 0, 0, 0, 0, 0, 0, 0, false);
INSERT INTO events_delivery (lane_id, event_id) SELECT 1, generate_series(4, 603);
INSERT INTO events_parkedsubject (lane_id, subject, event_id, attempts, failed_at, error, traceback)
VALUES (1, 'd', 1, 10, %(now)s, 'ValueError', '');
INSERT INTO events_helddelivery (parked_id, event_id) VALUES (1, 1), (1, 2);
CREATE PUBLICATION kestrel_events FOR TABLE events_storedevent WITH (publish = 'insert');
GRANT SELECT ON events_storedevent TO pg_monitor;
"""


def migrate(to=None):
    executor = MigrationExecutor(connection)
    executor.migrate([("events", to)] if to else executor.loader.graph.leaf_nodes("events"))


def killed_at(words):
    def kill(execute, statement, *rest):
        if words in statement:
            connection.cursor().execute("SELECT pg_terminate_backend(pg_backend_pid())")
        return execute(statement, *rest)

    return connection.execute_wrapper(kill)


@pytest.fixture
def release(db, clock):
    usual = connection.settings_dict["NAME"]
    sql.run(f"CREATE DATABASE {usual}_old")
    connection.close()
    connection.settings_dict["NAME"] = f"{usual}_old"
    try:
        migrate("0002_storage")
        connection.cursor().execute(AS_THE_RELEASE_LEFT_IT, {"now": timezone.now()})
        yield
    finally:
        connection.close()
        connection.settings_dict["NAME"] = usual
        sql.run(f"DROP DATABASE {usual}_old WITH (FORCE)")


def test_an_upgrade_that_is_killed_often_loses_no_event_and_no_reader(release, subscribe, clock):
    for words in ("DROP TABLE events_delivery", "feed_by_event", "feed_by_correlation"):
        with pytest.raises(Error), killed_at(words):
            migrate()
        connection.close()
    migrate()
    heard = []
    subscribe("notes", heard.extend, to=[BellRang])
    assert (lag().pending, lag().dead) == (602, 1)
    ring("d604", "p605")
    feed = operations.read_feed(after=None, limit=1000).envelopes
    assert [each.open().ring for each in feed] == list(range(1, 606))
    assert [each.number for each in feed[:603]] == list(range(1, 604))
    assert queries.find_events("old").count() == 603

    clock.advance(timedelta(days=8))
    operations.prune(now=timezone.now())
    assert not StoredEvent.objects.filter(subject="h").exists()
    ring("p606")
    deliver()
    operations.retry(queries.failed_events(), now=timezone.now())
    deliver()

    assert [each.ring for each in heard] == [*range(4, 604), 605, 606, 1, 2, 604]
    published = sql.run("SELECT tablename::text FROM pg_publication_tables")
    granted = sql.run("SELECT has_table_privilege('pg_monitor', 'events_storedevent', 'SELECT')")
    assert (published, granted) == ([("events_storedevent",)], [(True,)])
