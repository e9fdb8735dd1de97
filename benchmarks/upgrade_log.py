"""How long the upgrade from the first release takes over the event log and its queue."""

import sys

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from benchmarks.harness import database, report, scale, seconds_of
from kestrel.core import sql
from kestrel.events.models import Delivery, StoredEvent

ROWS = 1_000_000
RELEASE = "0002_storage"
QUEUE_DONE = "0007_time_of_a_bundle"

# Streamed readings in requests of 1,000 meters, and as many pending deliveries.
FILL = [
    """
    INSERT INTO events_storedevent (published_at, schema_version, type, subject, correlation_id,
                                    data)
    SELECT now(), 1, 'reading.received', 871687400000000000 + mod(n, 10000), md5((n / 1000)::text),
           repeat('x', 150)::bytea
    FROM generate_series(1, %(rows)s::int) n
    """,
    """
    INSERT INTO events_feedentry (event_ids, published_at)
    SELECT array_agg(id ORDER BY id), now() FROM events_storedevent GROUP BY id / 1000
    """,
    "INSERT INTO events_delivery (lane_id, event_id) SELECT mod(id, 4), id FROM events_storedevent",
    "ANALYZE",
]


def seconds_to_migrate(to: str | None = None) -> float:
    executor = MigrationExecutor(connection)
    targets = [("events", to)] if to else executor.loader.graph.leaf_nodes("events")
    return seconds_of(lambda: executor.migrate(targets))


def main() -> None:
    rows = round(ROWS * scale())
    with database(migrated=False):
        seconds_to_migrate(RELEASE)
        for statement in FILL:
            sql.run(statement, rows=rows)
        queue, log = seconds_to_migrate(QUEUE_DONE), seconds_to_migrate()
        if not StoredEvent.objects.count() == Delivery.objects.count() == rows:
            sys.exit("The upgrade lost events or deliveries.")
    report(f"Upgrading {rows:,} events", log / rows * 1e6, "s/million")
    report(f"Upgrading {rows:,} pending deliveries", queue / rows * 1e6, "s/million")


if __name__ == "__main__":
    main()
