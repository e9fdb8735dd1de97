"""One turn of a worker: claim a lane, hand its next batch to the handler, and settle."""

import logging
import random
from collections import Counter
from datetime import timedelta

from django.db import Error, connection, transaction
from django.utils import timezone

from kestrel.events.causes import Cause, caused_by
from kestrel.events.delivery import crashes, lanes, solitude, watchdog
from kestrel.events.delivery.attempts import Attempt, is_passing
from kestrel.events.delivery.batches import Work, next_work
from kestrel.events.delivery.lanes import Claim
from kestrel.events.delivery.settling import settle
from kestrel.events.subscribing import Subscriber

logger = logging.getLogger(__name__)


@solitude.among_others()
def take_turn(subscriber: Subscriber) -> Attempt | None:
    """None when no lane of this subscriber has work and is free."""
    claim = lanes.claim(subscriber, now=timezone.now())
    if claim is None:
        return None
    try:
        careful = crashes.needs_care(claim)
        with watchdog.watching(claim):
            attempt = _deliver(claim, careful=careful)
    except Error as error:
        if not is_passing(error):
            raise
        logger.warning("%s will try its batch again: %s", subscriber.name, error)
        connection.close_if_unusable_or_obsolete()
        claim.release(leased_until=timezone.now() + timedelta(seconds=random.uniform(0.05, 0.5)))
        return Attempt(claim, Work([]), claim.failures_in_a_row)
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
        work = next_work(claim, size=size, parked_first=careful)
        attempt = Attempt(claim, work, claim.failures_in_a_row)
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
