"""Writing down how an attempt went, in the handler's own transaction. This is the inbox."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from kestrel.core import sql
from kestrel.events import tallies
from kestrel.events.delivery import lanes, parking
from kestrel.events.delivery.attempts import Attempt
from kestrel.events.models import Subscription

LATENCY_BOUNDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300, 1800, float("inf"))
LONGEST_BACKOFF_SECONDS = 60

SETTLE = f"""
WITH done AS (
    DELETE FROM events_delivery WHERE lane_id = %(lane)s AND event_id = ANY (%(ids)s::bigint[])
), receipt AS (
    INSERT INTO events_receipt (subscription_id, event_ids, first_event_id, last_event_id,
                                handled_at)
    SELECT %(subscription)s, ids, ids[1], ids[cardinality(ids)], %(now)s
    FROM (SELECT %(ids)s::bigint[]) given (ids) WHERE ids <> '{{}}'
), tally AS ({tallies.ADD})
{lanes.RELEASE}
"""


def settle(attempt: Attempt, *, now: datetime) -> None:
    claim, parked = attempt.claim, attempt.work.parked
    numbers = [each.number for each in attempt.handled]
    if parked and numbers:
        parking.advance(parked, past=numbers, now=now)
    for failure in attempt.failures.values():
        parking.park(claim, failure, is_retry=parked is not None, now=now)
    if attempt.in_a_row != claim.failures_in_a_row or attempt.outage:
        Subscription.objects.filter(pk=claim.subscription_id).update(
            failures_in_a_row=attempt.in_a_row,
            last_error=parking.summary(attempt.outage) if attempt.outage else "",
        )
    sql.run(
        SETTLE,
        ids=numbers,
        subscription=claim.subscription_id,
        now=now,
        counts=tallies.encode(_counts(attempt, now)),
        **claim.release_values(**_backoff(attempt, now)),
    )


def _backoff(attempt: Attempt, now: datetime) -> dict[str, Any]:
    """A lane that backs off comes back with one new event, to see whether the handler works.

    If so, the events before that one fail by their own fault, until one of them succeeds.
    """
    claim = attempt.claim
    if attempt.outage:
        wait = parking.backoff(claim.backoffs + 1, longest=LONGEST_BACKOFF_SECONDS)
        return {"backoffs": claim.backoffs + 1, "backoff_until": now + wait, "works_at": 0}
    if attempt.handled:
        return {"backoffs": 0, "works_at": attempt.handled[-1].number if claim.backoffs else 0}
    return {"backoffs": 0} if attempt.failures else {}


def _counts(attempt: Attempt, now: datetime) -> Iterator[tallies.Count]:
    name = attempt.claim.subscriber.name
    yield "handler_errors", [name], len(attempt.failures) + bool(attempt.outage)
    yield "handler_retries", [name], int(bool(attempt.work.parked or attempt.claim.backoffs))
    buckets: Counter[float] = Counter()
    total = 0.0
    for published_at, events in Counter(each.published_at for each in attempt.handled).items():
        seconds = max((now - published_at).total_seconds(), 0)
        buckets[LATENCY_BOUNDS[bisect_left(LATENCY_BOUNDS, seconds)]] += events
        total += seconds * events
    yield "latency_sum", [name], total
    for bound, events in buckets.items():
        yield "latency", [name, str(bound)], events
