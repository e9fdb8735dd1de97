"""Producing a structured CloudEvent to a Kafka topic, with its subject as the key."""

import logging
import threading
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, unquote, urlsplit

from django.conf import settings

from kestrel.events.messages import CONTENT_TYPE, Envelope, Unavailable
from kestrel.events.models import Destination

if TYPE_CHECKING:
    from confluent_kafka import KafkaError, Producer

log = logging.getLogger(__name__)

# Each thread waits for its own acknowledgement, so each has a producer, with its settings.
_own = threading.local()


class TooLargeForKafka(Exception):
    """The event's own fault, so it becomes a dead letter and other subjects go on."""


def send(destination: Destination, envelope: Envelope) -> None:
    """Returns once all of the partition's in-sync replicas have it."""
    producer = own_producer()
    from confluent_kafka import KafkaError, KafkaException

    answers: list[KafkaError | None] = []
    try:
        producer.produce(
            destination.topic,
            envelope.as_json(),
            key=envelope.subject,
            headers={"content-type": CONTENT_TYPE},
            on_delivery=lambda error, _: answers.append(error),
        )
        producer.flush(settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS)
    except KafkaException as refusal:
        answers.append(refusal.args[0])
    if answers == [None]:
        return
    if answers and answers[0] and answers[0].code() == KafkaError.MSG_SIZE_TOO_LARGE:
        raise TooLargeForKafka(answers[0].str())
    # What it still holds must not go out behind a later event, and a fatal error stays for good.
    producer.purge()
    why = _own.trouble or (answers[0].str() if answers and answers[0] else "no answer in time")
    del _own.producer
    raise Unavailable(f"Kafka did not acknowledge: {why}")


def own_producer() -> "Producer":
    """It connects in the background. Settings that cannot work are an outage too."""
    wanted = configuration(settings.KESTREL_KAFKA_URL)
    if not hasattr(_own, "producer") or _own.configuration != wanted:
        try:
            from confluent_kafka import KafkaException, Producer
        except ImportError:
            raise Unavailable("Kafka needs an extra: pip install 'kestrel[kafka]'.") from None
        try:
            _own.producer = Producer(wanted | {"logger": log, "error_cb": _note_trouble})
        except KafkaException as error:
            raise Unavailable(f"KESTREL_KAFKA_URL: {error.args[0].str()}") from None
        _own.configuration = wanted
    _own.trouble = ""
    producer: Producer = _own.producer
    return producer


def configuration(url: str) -> dict[str, Any]:
    """From kafka[+ssl]://[user:password@]host:port[,host:port][?librdkafka's own properties]."""
    parts = urlsplit(url)
    login, _, brokers = parts.netloc.rpartition("@")
    if parts.scheme not in ("kafka", "kafka+ssl") or not brokers:
        raise Unavailable("Set KESTREL_KAFKA_URL to kafka://host:port, or kafka+ssl://host:port.")
    protocol = "ssl" if parts.scheme == "kafka+ssl" else "plaintext"
    user, _, password = map(unquote, login.partition(":"))
    sasl = {"sasl.mechanism": "PLAIN", "sasl.username": user, "sasl.password": password}
    return {
        "client.id": "kestrel",
        "linger.ms": 0,
        # As Java's clients and Debezium do, so that a subject has one partition whoever sends it.
        "partitioner": "murmur2_random",
        "security.protocol": f"sasl_{protocol}" if login else protocol,
        **(sasl if login else {}),
        **dict(parse_qsl(parts.query)),
        "bootstrap.servers": brokers,
        "enable.idempotence": True,
    }


def _note_trouble(error: "KafkaError") -> None:
    """A refused login or certificate shows only here; its message itself just waits."""
    _own.trouble = _own.trouble or error.str()
