"""What Debezium gets: the shipped publication, read from a slot with `pgoutput`."""

import json
import struct
from contextlib import suppress
from datetime import timedelta
from threading import Event

import pytest
from django.db import connection, transaction
from django.utils import timezone

from kestrel.events import operations
from kestrel.events.bus import publish
from kestrel.events.models import StoredEvent
from tests.events.sample import BellRang, note, ring, scrape
from tests.support.database import in_thread
from tests.support.processes import ROOT

FOLDER = ROOT / "docs/debezium"
CONNECTOR = json.loads((FOLDER / "connector.json").read_text())["config"]
NAMES = {"slot": CONNECTOR["slot.name"], "publication": CONNECTOR["publication.name"]}


def run(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement.format(**NAMES))
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def slot(db, clock):
    run((FOLDER / "publication.sql").read_text())
    run("SELECT pg_create_logical_replication_slot('{slot}', 'pgoutput')")
    yield
    run("SELECT pg_drop_replication_slot('{slot}'); DROP PUBLICATION {publication}")


def changes():
    """The messages since the last call, other than those of a transaction or a table's shape."""
    run("CHECKPOINT")  # the tests' commits do not wait for the log, which a slot reads
    rows = run(
        "SELECT data FROM pg_logical_slot_get_binary_changes('{slot}', NULL, NULL,"
        " 'proto_version', '1', 'publication_names', '{publication}')"
    )
    return [inserted(bytes(data)) for (data,) in rows if bytes(data)[:1] not in b"BCR"]


def inserted(message):
    """An Insert of PostgreSQL's logical replication protocol, by the table's own column names."""
    kind, _table, new, count = struct.unpack_from(">cIcH", message)
    assert (kind, new) == (b"I", b"N")
    at, values = 8, []
    for _ in range(count):
        is_null, at = message[at : at + 1] == b"n", at + 1
        [length] = [0] if is_null else struct.unpack_from(">I", message, at)
        at += 0 if is_null else 4 + length
        values.append(None if is_null else message[at - length : at].decode())
    columns = connection.introspection.get_table_description(
        connection.cursor(), "events_storedevent"
    )
    return dict(zip([each.name for each in columns], values, strict=True))


def rings(rows):
    key, payload = (
        CONNECTOR[f"transforms.outbox.table.field.event.{x}"] for x in ("key", "payload")
    )
    return [row[key] + str(json.loads(bytes.fromhex(row[payload][2:]))["ring"]) for row in rows]


def test_every_committed_event_comes_once_in_order_and_none_that_was_rolled_back(slot):
    begun, may_commit = Event(), Event()

    def slow():
        with transaction.atomic():
            publish(BellRang(door="s", ring=1))
            begun.set()
            may_commit.wait(60)

    slow_commit = in_thread(slow)
    begun.wait(60)
    ring("a1", "b1")
    with suppress(ZeroDivisionError), transaction.atomic():
        publish(BellRang(door="a", ring=9))
        raise ZeroDivisionError
    with transaction.atomic():
        publish(BellRang(door="a", ring=2))
        with transaction.atomic():
            publish(BellRang(door="b", ring=9))
            transaction.set_rollback(True)
    assert rings(changes()) == ["a1", "b1", "a2"]

    may_commit.set()
    slow_commit.result(60)
    ring("s2")

    assert rings(changes()) == ["s1", "s2"]


def test_pruning_is_no_event(slot, clock):
    ring("a1", "a2")
    assert len(changes()) == 2

    clock.advance(timedelta(days=400))
    operations.prune(now=timezone.now())

    assert (StoredEvent.objects.count(), changes()) == (0, [])


def test_a_new_day_is_tailed_and_an_event_that_outlives_its_day_comes_once(slot, clock, subscribe):
    ring("a1")
    subscribe("notes", note, to=[BellRang])
    ring("b1")
    for number in (1, 2):
        clock.advance(timedelta(days=8))
        operations.prune(now=timezone.now())
        ring(f"c{number}")

    assert not StoredEvent.objects.filter(subject="a").exists()
    assert rings(changes()) == ["a1", "b1", "c1", "c2"]


def test_the_connector_names_only_columns_that_are_there(slot):
    ring("a1")
    [row] = changes()

    fields = [v for k, v in CONNECTOR.items() if ".table.field." in k or k.endswith(".by.field")]
    placed = CONNECTOR["transforms.outbox.table.fields.additional.placement"].split(",")

    assert {*fields, *(each.partition(":")[0] for each in placed)} <= row.keys()


def test_a_slot_that_nobody_reads_shows_in_the_metrics(api, slot):
    def held():
        return scrape(api)["kestrel_replication_slot_bytes",]

    before = held()
    run("SELECT pg_logical_emit_message(false, 'filler', repeat('x', 1000000)); CHECKPOINT")

    assert held() - before > 1_000_000
