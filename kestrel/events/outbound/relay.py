"""Publishing a CloudEvent to a RabbitMQ topic exchange, with its type as the routing key."""

from typing import Any

from django.conf import settings
from kombu import Connection, Exchange, Producer, pools
from kombu.transport import pyamqp

from kestrel.core.deadlines import call_within, hang_up_at_deadline
from kestrel.events.messages import CONTENT_TYPE, Envelope, Unavailable
from kestrel.events.models import Destination


class _Amqp(pyamqp.Connection):
    def drain_events(self, timeout: float | None = None) -> Any:
        if self.sock:
            hang_up_at_deadline(self.sock)
        return super().drain_events(timeout)


def send(destination: Destination, envelope: Envelope) -> None:
    """Returns once the broker has confirmed it."""
    if not settings.KESTREL_RELAY_URL:
        raise Unavailable("KESTREL_RELAY_URL is not set.")
    seconds = settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS
    try:
        call_within(seconds, lambda: _publish(destination, envelope, seconds))
    except Exception as error:
        raise Unavailable(f"The relay's broker did not confirm: {error!r}") from error


def _publish(destination: Destination, envelope: Envelope, seconds: float) -> None:
    broker = Connection(
        settings.KESTREL_RELAY_URL,
        connect_timeout=seconds,
        transport_options={
            "confirm_publish": True,
            "max_retries": 0,
            "read_timeout": seconds,
            "write_timeout": seconds,
        },
    )
    exchange = Exchange(destination.exchange, type="topic", durable=True)
    with pools.connections[broker].acquire(block=True, timeout=seconds) as connection:
        connection.transport.Connection = _Amqp
        try:
            Producer(connection.default_channel, exchange, auto_declare=False).publish(
                envelope.as_json(),
                routing_key=envelope.type,
                content_type=CONTENT_TYPE,
                content_encoding="utf-8",
                message_id=str(envelope.id),
                correlation_id=envelope.correlation_id,
                delivery_mode=Exchange.PERSISTENT_DELIVERY_MODE,
                declare=[exchange],
                timeout=seconds,
                confirm_timeout=seconds,
            )
        except Exception:
            connection.collect()
            raise
