"""Setting up webhooks and relays."""

import base64
import secrets
from collections.abc import Collection

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction

from kestrel.core.refusals import Refusal
from kestrel.events.messages import EVENT_CLASSES, TYPE_PREFIX, Unavailable
from kestrel.events.models import Destination, Subscription
from kestrel.events.operations.subscriptions import subscribe
from kestrel.events.outbound import kafka
from kestrel.events.outbound.addresses import check_url


class BadDestination(Refusal):
    pass


def save_destination(destination: Destination, *, types: Collection[str]) -> None:
    """A new one gets the events from now on, and a new webhook gets its secret."""
    types = sorted({name.removeprefix(TYPE_PREFIX) for name in types})
    _check(destination, types)
    if destination.url and not destination.secret:
        destination.secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    with transaction.atomic():
        if destination.pk:
            Subscription.objects.filter(destination=destination).update(types=types)
        else:
            destination.subscription = subscribe(f"outbound.{destination}", types, outside=True)
        destination.save()


def _check(destination: Destination, types: Collection[str]) -> None:
    try:
        destination.full_clean(exclude=["subscription"])
    except ValidationError as error:
        raise BadDestination(" ".join(error.messages)) from None
    if unknown := ", ".join(name for name in types if name not in EVENT_CLASSES):
        known = ", ".join(sorted(EVENT_CLASSES))
        raise BadDestination(f"There is no event type {unknown}. There are: {known}.")
    if destination.url:
        check_url(destination.url)
    elif destination.topic:
        try:
            kafka.own_producer()
        except Unavailable as lack:
            raise BadDestination(str(lack)) from None
    elif not settings.KESTREL_RELAY_URL:
        raise BadDestination("A relay needs the setting KESTREL_RELAY_URL, the broker's address.")
