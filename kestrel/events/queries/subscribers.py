"""Finding subscribers, and their failed events."""

from collections.abc import Sequence

from django.conf import settings
from django.db.models import QuerySet

from kestrel.core.refusals import NotFound
from kestrel.events.messages import Envelope
from kestrel.events.models import Destination, ParkedSubject, Subscription
from kestrel.events.outbound import kafka, relay, webhooks
from kestrel.events.subscribing import SUBSCRIBERS, Subscriber


class NoSuchSubscriber(NotFound):
    pass


def subscription(name: str) -> Subscription:
    if found := Subscription.objects.filter(name=name).first():
        return found
    names = ", ".join(Subscription.objects.order_by("name").values_list("name", flat=True))
    raise NoSuchSubscriber(f"There is no subscriber {name!r}. There are: {names}.")


def find_subscriber(name: str) -> Subscriber | None:
    """One in the code, or a webhook or relay. None when this code has no handler for it."""
    if name in SUBSCRIBERS:
        return SUBSCRIBERS[name]
    row = Destination.objects.select_related("subscription").filter(subscription__name=name).first()
    if row is None:
        return None

    def send(envelopes: Sequence[Envelope]) -> None:
        (webhooks if row.url else kafka if row.topic else relay).send(row, envelopes[0])

    return Subscriber(
        name=name,
        types=frozenset(row.subscription.types),
        handle=send,
        batch_size=200,
        deadline_seconds=settings.KESTREL_OUTBOUND_TIMEOUT_SECONDS,
        outside=True,
        replayable=not row.url,
    )


def failed_events() -> QuerySet[ParkedSubject]:
    """Dead letters, and the events that are still being retried."""
    return ParkedSubject.objects.exclude(error="").select_related("lane__subscription", "event")
