"""Setting a subject aside behind its bad event, and letting it go on. Under the lane's lock."""

import logging
import random
import traceback
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.conf import settings

from kestrel.events import causes
from kestrel.events.delivery import batches
from kestrel.events.delivery.attempts import Failure
from kestrel.events.delivery.lanes import Claim
from kestrel.events.models import HeldDelivery, ParkedSubject

logger = logging.getLogger(__name__)

LONGEST_BACKOFF_SECONDS = 600


def backoff(failures: int, *, longest: float = LONGEST_BACKOFF_SECONDS) -> timedelta:
    """Doubles with each failure. Jitter keeps what failed together from returning together."""
    seconds = min(settings.KESTREL_BUS_BACKOFF_SECONDS * 2 ** min(failures - 1, 30), longest)
    return timedelta(seconds=seconds * random.uniform(0.5, 1))


def summary(error: Exception) -> str:
    first_line = str(error).partition("\n")[0]
    return _storable(f"{type(error).__name__}: {first_line}"[:300])


def park(
    claim: Claim, failure: Failure, *, is_retry: bool, now: datetime, for_good: bool = False
) -> None:
    envelope = failure.envelope
    if is_retry:
        held = ParkedSubject.objects.filter(lane_id=claim.lane_id, held__event_id=envelope.number)
        parked = held.first()
        if parked is None:  # skipped by staff during a call to another system
            return
    else:
        parked = ParkedSubject(lane_id=claim.lane_id, subject=envelope.subject)
    parked.event_id = envelope.number
    parked.attempts += 1
    parked.failed_at = now
    is_last = for_good or parked.attempts >= settings.KESTREL_BUS_ATTEMPTS
    parked.retry_at = None if is_last else now + backoff(parked.attempts)
    parked.error = summary(failure.error)
    parked.traceback = _storable("".join(traceback.format_exception(failure.error)))
    parked.save()
    if not is_retry:
        batches.hold(claim, {envelope.number: parked.pk})
    with causes.caused_by(causes.Batch([envelope])):
        logger.log(
            logging.ERROR if is_last else logging.WARNING,
            "%s failed on %s of %s (%s)",
            claim.subscriber.name,
            envelope.type,
            envelope.subject,
            "now a dead letter" if is_last else f"attempt {parked.attempts}",
            exc_info=failure.error,
        )


def advance(parked: ParkedSubject, *, past: Sequence[int], now: datetime) -> None:
    """These events are done with. The next is due at once; after the last the subject is free."""
    held = HeldDelivery.objects.filter(parked=parked)
    held.filter(event_id__in=past).delete()
    row = ParkedSubject.objects.filter(pk=parked.pk)
    if following := held.order_by("event_id").values_list("event_id", flat=True).first():
        row.update(event_id=following, attempts=0, retry_at=now, error="", traceback="")
    else:
        row.delete()


def _storable(text: str) -> str:
    """An error may quote the very input that PostgreSQL refuses."""
    return text.replace("\0", "\\0").encode(errors="backslashreplace").decode()
