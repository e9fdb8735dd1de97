"""The Kafka relay, on librdkafka's mock cluster. TEST_KAFKA_URL names a real one instead."""

import json
import os
from contextlib import closing
from uuid import uuid4

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition
from django.core.management import CommandError

from kestrel.events.outbound.kafka import configuration
from kestrel.events.queries import subscription
from tests.events.sample import (
    BellRang,
    DoorOpened,
    commit,
    deliver,
    deliver_with_retries,
    events_command,
    lag,
    note,
    ring,
)
from tests.support.forms import OpenForm
from tests.support.kafka import MockKafka
from tests.support.processes import free_port

pytestmark = pytest.mark.usefixtures("db", "clock", "one_partition")

RELAY = "outbound.erp"


@pytest.fixture
def mock(settings):
    with closing(MockKafka()) as cluster:
        settings.KESTREL_KAFKA_URL = cluster.url
        yield cluster


@pytest.fixture
def kafka(settings, request):
    if url := os.environ.get("TEST_KAFKA_URL"):
        settings.KESTREL_KAFKA_URL = url
    else:
        request.getfixturevalue("mock")


def relay(*types):
    topic = f"kestrel-{uuid4()}"
    events_command("kafka", "erp", topic, *(word for name in types for word in ("--type", name)))
    return topic


def read(settings, topic):
    """All of it, in the order of each partition."""
    own = ("linger.ms", "partitioner", "enable.idempotence")
    options = {k: v for k, v in configuration(settings.KESTREL_KAFKA_URL).items() if k not in own}
    with closing(Consumer(options | {"group.id": topic, "enable.partition.eof": True})) as consumer:
        partitions = consumer.list_topics(topic, timeout=60).topics[topic].partitions
        consumer.assign([TopicPartition(topic, each, OFFSET_BEGINNING) for each in partitions])
        messages, ended = [], set()
        while len(ended) < len(partitions):
            message = consumer.poll(60)
            if message.error():
                assert message.error().code() == KafkaError._PARTITION_EOF
                ended.add(message.partition())
            else:
                messages.append(message)
        return messages


def rings(messages):
    """An event may come again, with the same id."""
    events = {each["id"]: each["data"] for each in (json.loads(x.value()) for x in messages)}
    return sorted(("{door}{ring}".format(**data) for data in events.values()), key=lambda x: x[0])


def test_events_arrive_as_cloud_events_keyed_by_subject_and_in_its_order(api, settings, kafka):
    topic = relay("bell.rang")
    ring("a1", "b1", "a2", "c1", "b2", "a3")
    commit(DoorOpened(door="not asked for"))

    deliver()

    messages, feed = read(settings, topic), api.get("/events").json()["items"]
    assert rings(messages) == ["a1", "a2", "a3", "b1", "b2", "c1"]
    assert sorted((json.loads(x.value()) for x in messages), key=feed.index) == feed[:6]
    for each in messages:
        assert each.key().decode() == json.loads(each.value())["subject"]
        assert each.headers() == [("content-type", b"application/cloudevents+json")]
    assert lag(RELAY).pending == 0


def test_without_types_it_gets_every_event_and_no_command(api, kafka):
    relay()

    types = subscription(RELAY).types

    assert {"reading.received", "invoice.issued"} <= set(types)
    assert not [name for name in types if name.startswith("command.")]


def test_it_pauses_and_replays(settings, kafka):
    ring("a1")
    topic = relay("bell.rang")
    events_command("pause", RELAY)
    ring("b1")
    deliver()
    assert (lag(RELAY).state, lag(RELAY).pending) == ("paused", 1)

    events_command("resume", RELAY)
    events_command("replay", RELAY, "--backfill")
    deliver()

    assert rings(read(settings, topic)) == ["a1", "b1"]


def test_an_event_too_large_for_kafka_holds_only_its_subject(settings, kafka, clock):
    settings.KESTREL_KAFKA_URL += "&" if "?" in settings.KESTREL_KAFKA_URL else "?"
    settings.KESTREL_KAFKA_URL += "message.max.bytes=1000"
    topic = relay("bell.rang")
    commit(BellRang(door="x" * 400, ring=1))
    ring("a1")

    deliver_with_retries(clock)

    assert (lag(RELAY).dead, rings(read(settings, topic))) == (1, ["a1"])


def test_a_cluster_that_hangs_holds_only_its_relay_and_loses_nothing(
    api, settings, mock, clock, subscribe
):
    subscribe("notes", note, to=[BellRang])
    topic = relay("bell.rang")
    ring("a1")
    deliver()

    mock.hang()
    settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS = 0.3
    ring("a2", "a3")
    deliver_with_retries(clock, rounds=3)
    assert (lag(RELAY).state, lag(RELAY).pending, lag(RELAY).parked) == ("failing", 2, 0)
    assert lag("notes").pending == 0
    assert RELAY in [each["name"] for each in api.get("/status").json()["subscribers"]]

    mock.go_on()
    settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS = 30
    deliver()
    assert (lag(RELAY).pending, rings(read(settings, topic))) == (0, ["a1", "a2", "a3"])


def test_a_cluster_that_is_gone_is_an_outage_that_shows_no_password(settings, mock, clock):
    settings.KESTREL_KAFKA_URL = f"kafka://kestrel:secret@127.0.0.1:{free_port()}"
    settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS = 0.5
    topic = relay("bell.rang")
    ring("a1")

    deliver_with_retries(clock, rounds=2)
    assert (lag(RELAY).pending, lag(RELAY).parked) == (1, 0)
    assert "Kafka did not acknowledge" in lag(RELAY).error
    assert "secret" not in lag(RELAY).error

    settings.KESTREL_KAFKA_URL, settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS = mock.url, 30
    deliver()
    assert rings(read(settings, topic)) == ["a1"]


def test_tls_and_sasl_come_from_the_address_and_idempotence_stays():
    query = "sasl.mechanism=SCRAM-SHA-512&enable.idempotence=false"

    found = configuration(f"kafka+ssl://me:p%40ss@one:9093,two:9093?{query}")

    assert (found["security.protocol"], found["bootstrap.servers"]) == (
        "sasl_ssl",
        "one:9093,two:9093",
    )
    assert (found["sasl.mechanism"], found["sasl.password"]) == ("SCRAM-SHA-512", "p@ss")
    assert found["enable.idempotence"] is True


@pytest.mark.parametrize(
    ("url", "topic", "cause"),
    [
        ("", "events", "Set KESTREL_KAFKA_URL"),
        ("kafka://127.0.0.1:{port}?acks=1", "events", "acks"),
        ("kafka://127.0.0.1:{port}?colour=blue", "events", "colour"),
        ("kafka://127.0.0.1:{port}", "no spaces", "letters, digits"),
    ],
)
def test_what_cannot_work_is_refused_at_once(settings, url, topic, cause):
    settings.KESTREL_KAFKA_URL = url.format(port=free_port())

    with pytest.raises(CommandError, match=cause):
        events_command("kafka", "erp", topic)


def test_staff_add_one_in_the_admin(staff, kafka):
    form = OpenForm(staff, "/admin/events/destination/add/")
    typed = {"name": "erp", "topic": "kestrel.events", "types": ["invoice.issued"]}
    assert "Give one of" in form.comes_back(**typed, exchange="kestrel").text

    assert form.send(**typed).status_code == 302

    assert "kestrel.events" in staff.get("/admin/events/destination/").text
