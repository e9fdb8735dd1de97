"""Delivering one batch: claim a partition, call the handler, and write down how it went."""

import logging
import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.db import Error, connection, transaction
from django.db.models.functions import Greatest
from django.utils import timezone

from kestrel.core import sql
from kestrel.events import monitoring
from kestrel.events.delivery import attempts, bundles, crashes, partitions
from kestrel.events.delivery.attempts import Attempt, is_passing
from kestrel.events.delivery.partitions import Batch, Claim, next_batch
from kestrel.events.messages import Gone, Unavailable
from kestrel.events.models import Subscription
from kestrel.events.monitoring.causes import Cause, caused_by
from kestrel.events.subscribing import Subscriber

logger = logging.getLogger(__name__)


@crashes.among_others()
def deliver_batch(subscriber: Subscriber) -> Attempt | None:
    """None when no partition of this subscriber has work and is free."""
    claim = partitions.claim(subscriber, now=timezone.now())
    if claim is None:
        return None
    try:
        careful = crashes.needs_care(claim)
        with crashes.watching(claim):
            attempt = _deliver(claim, careful=careful)
    except Error as error:
        if not is_passing(error):
            raise
        logger.warning("%s will try its batch again: %s", subscriber.name, error)
        connection.close_if_unusable_or_obsolete()
        claim.release(leased_until=timezone.now() + timedelta(seconds=random.uniform(0.05, 0.5)))
        return Attempt(claim, Batch([]), claim.failures_in_a_row)
    _log(attempt)
    return attempt


def _log(attempt: Attempt) -> None:
    name = attempt.claim.subscriber.name
    if attempt.outage:
        logger.warning("%s is failing, and backs off", name, exc_info=attempt.outage)
    if logger.isEnabledFor(logging.INFO):
        for correlation_id, count in Counter(e.correlation_id for e in attempt.handled).items():
            with caused_by(Cause(correlation_id)):
                logger.info("%s handled %d", name, count)


def _deliver(claim: Claim, *, careful: bool) -> Attempt:
    with transaction.atomic():
        claim.lock()
        size = 1 if careful else claim.subscriber.batch_size
        batch = next_batch(claim, size=size, parked_first=careful)
        attempt = Attempt(claim, batch, claim.failures_in_a_row)
        if not claim.subscriber.outside:
            attempt.run()
            settle(attempt, now=timezone.now())
            return attempt
    attempt.run()
    with transaction.atomic():
        claim.lock()
        if claim.is_current():
            settle(attempt, now=timezone.now())
    return attempt


LATENCY_BOUNDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300, 1800, float("inf"))
LONGEST_OUTAGE_WAIT_SECONDS = 60

SETTLE = f"""
WITH receipt AS (
    INSERT INTO events_receipt (subscription_id, event_ids, first_event_id, last_event_id,
                                handled_at)
    SELECT %(subscription)s, ids, ids[1], ids[cardinality(ids)], %(now)s
    FROM (SELECT %(ids)s::bigint[]) given (ids) WHERE ids <> '{{}}'
), counted AS ({monitoring.INCREMENT})
{partitions.RELEASE}
"""


def settle(attempt: Attempt, *, now: datetime) -> None:
    """Deletes what was handled, in the handler's own transaction. This is the inbox."""
    claim, parked = attempt.claim, attempt.batch.parked
    numbers = [each.number for each in attempt.handled]
    if parked and numbers:
        attempts.advance(parked, past=numbers, now=now)
    else:
        bundles.remove(claim.partition_id, numbers)
    for failure in attempt.failures.values():
        attempts.park(claim, failure, is_retry=parked is not None, now=now)
    backoff = _backoff(attempt, now)
    if attempt.in_a_row != claim.failures_in_a_row or attempt.outage:
        Subscription.objects.filter(pk=claim.subscription_id).update(
            failures_in_a_row=attempt.in_a_row,
            last_error=attempts.summary(attempt.outage) if attempt.outage else "",
            **_as_asked(attempt.outage, backoff, now),
        )
    sql.run(
        SETTLE,
        ids=numbers,
        subscription=claim.subscription_id,
        now=now,
        counts=monitoring.as_increments(_counts(attempt, now)),
        **claim.release_values(**backoff),
    )


def _backoff(attempt: Attempt, now: datetime) -> dict[str, Any]:
    """A partition that backs off comes back with one new event, to see whether the handler works.

    If so, the events before that one fail by their own fault, until one of them succeeds.
    """
    claim = attempt.claim
    if attempt.outage:
        wait = attempts.backoff(claim.backoffs + 1, longest=LONGEST_OUTAGE_WAIT_SECONDS)
        return {"backoffs": claim.backoffs + 1, "backoff_until": now + wait, "works_at": 0}
    if attempt.handled:
        return {"backoffs": 0, "works_at": attempt.handled[-1].number if claim.backoffs else 0}
    return {"backoffs": 0} if attempt.failures else {}


def _as_asked(outage: Exception | None, backoff: dict[str, Any], now: datetime) -> dict[str, Any]:
    """What the other system asks holds for every partition."""
    if isinstance(outage, Gone):
        return {"paused_at": now}
    if isinstance(outage, Unavailable) and outage.retry_after is not None:
        until = max(now + outage.retry_after, backoff["backoff_until"])
        return {"waits_until": Greatest("waits_until", until)}
    return {}


def _counts(attempt: Attempt, now: datetime) -> Iterator[monitoring.Count]:
    name = attempt.claim.subscriber.name
    yield "handler_errors", [name], len(attempt.failures) + bool(attempt.outage)
    yield "handler_retries", [name], int(bool(attempt.batch.parked or attempt.claim.backoffs))
    buckets: Counter[float] = Counter()
    total = 0.0
    for published_at, together in groupby(attempt.handled, attrgetter("published_at")):
        events = len(list(together))
        seconds = max((now - published_at).total_seconds(), 0)
        buckets[LATENCY_BOUNDS[bisect_left(LATENCY_BOUNDS, seconds)]] += events
        total += seconds * events
    yield "latency_sum", [name], total
    for bound, events in buckets.items():
        yield "latency", [name, str(bound)], events
