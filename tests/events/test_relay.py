"""The relay, on a real RabbitMQ."""

import json
from contextlib import closing
from uuid import uuid4

import pytest
from django.core.management import CommandError
from kombu import Connection, Exchange, Queue, pools

from tests.events.sample import (
    DoorOpened,
    commit,
    deliver,
    deliver_with_retries,
    events_command,
    lag,
    ring,
)
from tests.support.brokers import RabbitMQ

pytestmark = pytest.mark.usefixtures("db", "clock", "one_partition")

RELAY = "outbound.erp"


class Reader:
    """A queue on an exchange of its own, to which it has Kestrel relay."""

    def __init__(self, url):
        self.url = url
        self.exchange = Exchange(f"kestrel-{uuid4()}", type="topic")
        types = ["--type", "bell.rang", "--type", "door.opened"]
        events_command("relay", "erp", self.exchange.name, *types)

    def bind(self, **arguments):
        self.queue = Queue(str(uuid4()), self.exchange, "bell.*", queue_arguments=arguments)
        with Connection(self.url) as connection:
            self.queue(connection).declare()

    def take(self):
        with Connection(self.url) as connection:
            queue = self.queue(connection)
            return list(iter(lambda: queue.get(no_ack=True), None))

    def take_rings(self):
        return ["{door}{ring}".format(**json.loads(each.body)["data"]) for each in self.take()]


@pytest.fixture
def reader_at(settings):
    def reader_at(url):
        settings.KESTREL_RELAY_URL = url
        return Reader(url)

    yield reader_at
    pools.reset()


@pytest.mark.system
def test_events_arrive_in_order_as_persistent_cloud_events(api, rabbitmq_url, reader_at):
    reader = reader_at(rabbitmq_url)
    reader.bind()
    ring("a1", "a2", "a3")
    commit(DoorOpened(door="routed to nobody"))
    deliver()

    messages, feed = reader.take(), api.get("/events").json()["items"]
    assert [json.loads(each.body) for each in messages] == feed[:3]
    properties = messages[0].properties
    assert (properties["message_id"], properties["delivery_mode"]) == (feed[0]["id"], 2)
    assert messages[0].content_type == "application/cloudevents+json"
    assert lag(RELAY).pending == 0


@pytest.mark.system
def test_an_event_stays_pending_until_the_broker_confirms_it(rabbitmq_url, reader_at, clock):
    reader = reader_at(rabbitmq_url)
    reader.bind(**{"x-max-length": 1, "x-overflow": "reject-publish"})
    ring("a1", "a2")
    deliver_with_retries(clock, rounds=2)
    assert (lag(RELAY).pending, lag(RELAY).parked, lag(RELAY).state) == (1, 0, "failing")
    assert reader.take_rings() == ["a1"]

    deliver()

    assert reader.take_rings() == ["a2"]


@pytest.mark.system
def test_nothing_is_lost_while_the_broker_is_down(tmp_path, reader_at, clock):
    with closing(RabbitMQ(tmp_path)) as broker:
        reader = reader_at(broker.start().url)
        ring("a1")
        assert deliver().handled == 1
        broker.close()
        ring("a2", "a3")
        deliver_with_retries(clock)
        assert (lag(RELAY).pending, lag(RELAY).parked) == (2, 0)
        assert "guest:guest" not in lag(RELAY).error

        broker.start()
        reader.bind()
        deliver()

        assert reader.take_rings() == ["a2", "a3"]


def test_a_relay_needs_the_broker_s_address():
    with pytest.raises(CommandError, match="KESTREL_RELAY_URL"):
        events_command("relay", "erp", "kestrel", "--type", "bell.rang")
