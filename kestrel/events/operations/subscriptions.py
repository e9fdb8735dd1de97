"""Keeping the subscription rows in step with the code, and what staff may do to them."""

from collections.abc import Iterable
from datetime import datetime

from django.conf import settings
from django.db import transaction

from kestrel.core import sql
from kestrel.core.refusals import Conflict
from kestrel.events.delivery import bundles
from kestrel.events.models import Partition, StoredEvent, Subscription
from kestrel.events.subscribing import SUBSCRIBERS

BACKFILL = f"""
WITH taker AS (SELECT * FROM events_subscription WHERE id = %(id)s
), event AS (
    SELECT id, type, subject FROM events_storedevent WHERE id < (SELECT backfilled_from FROM taker)
), added AS ({bundles.ADD} RETURNING event_ids
), noted AS (UPDATE events_subscription SET backfilled_from = 0 WHERE id = %(id)s)
SELECT coalesce(sum(cardinality(event_ids)), 0) FROM added
"""


class StillInCode(Conflict):
    pass


def register_subscribers(*, now: datetime, drop_types: bool = False) -> None:
    """Gives each subscriber in the code its row. Rows that the code does not know stay.

    Only `migrate` may drop a type: a worker that starts during a deploy may be the older code.
    """
    for subscriber in SUBSCRIBERS.values():
        with transaction.atomic():
            sql.lock(sql.Lock.SUBSCRIPTIONS)
            row = Subscription.objects.filter(name=subscriber.name).first() or subscribe(
                subscriber.name,
                subscriber.types,
                outside=subscriber.outside,
                paused_at=now if subscriber.backfill else None,
            )
            types = sorted(subscriber.types.union([] if drop_types else row.types))
            if (types, subscriber.outside) != (row.types, row.outside):
                row.types, row.outside = types, subscriber.outside
                row.save(update_fields=["types", "outside"])
        if subscriber.backfill and row.backfilled_from:
            # Apart, since publishers wait for the transaction above and this one may be long.
            with transaction.atomic():
                add_earlier_events(row)
                Subscription.objects.filter(pk=row.pk).update(paused_at=None)


def subscribe(
    name: str, types: Iterable[str], *, outside: bool, paused_at: datetime | None = None
) -> Subscription:
    """Waits for open publishers, so that each event is either before `began_after` or delivered.

    Only a backfill needs that, so adding a webhook during a long import holds up no upload.
    """
    if not outside:
        sql.run("LOCK TABLE events_storedevent IN SHARE MODE")
    last = StoredEvent.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
    row = Subscription.objects.create(
        name=name,
        types=sorted(types),
        outside=outside,
        paused_at=paused_at,
        began_after=last,
        backfilled_from=last + 1,
    )
    partitions = [Partition(subscription=row) for _ in range(settings.KESTREL_BUS_PARTITIONS)]
    row.lane_ids = [each.pk for each in Partition.objects.bulk_create(partitions)]
    row.save(update_fields=["lane_ids"])
    return row


def add_earlier_events(subscription: Subscription) -> int:
    """Once only, however often it is asked."""
    sql.lock(sql.Lock.SUBSCRIPTIONS)
    added: int = sql.run(BACKFILL, id=subscription.pk, published_at=None)[0][0]
    return added


@SUBSCRIBERS.needed_by
def _subscription_of(name: str) -> str | None:
    """Its events would pile up for good."""
    if not Subscription.objects.filter(name=name).exists():
        return None
    return f"the events that are kept for it, unless you run `kestrel events remove {name}`"


def pause(subscription: Subscription, *, now: datetime) -> None:
    """A batch that a worker has in hand is finished. New events wait."""
    Subscription.objects.filter(pk=subscription.pk, paused_at=None).update(paused_at=now)


def resume(subscription: Subscription) -> None:
    """This also ends the wait of a subscriber that is backing off."""
    Subscription.objects.filter(pk=subscription.pk).update(paused_at=None, waits_until=None)
    subscription.lanes.exclude(backoff_until=None).update(backoff_until=None)


@transaction.atomic
def remove(subscription: Subscription) -> None:
    """With all that it has pending: a webhook, a relay, or a subscriber whose code is gone.

    It waits for no publisher. What an open one still adds for it goes at the next pruning.
    """
    if subscription.name in SUBSCRIBERS:
        raise StillInCode(f"{subscription} is part of the code. Pause it instead.")
    for partition in sorted(subscription.lane_ids):
        sql.lock(sql.Lock.PARTITION, partition)
    subscription.delete()
