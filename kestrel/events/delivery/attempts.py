"""Calling a handler, finding the event that it fails on, and parking the subject behind that."""

import logging
import random
import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.conf import settings
from django.db import OperationalError, connection, transaction

from kestrel.core import sql
from kestrel.events.delivery import bundles, partitions
from kestrel.events.delivery.partitions import Batch, Claim
from kestrel.events.messages import Envelope, Unavailable
from kestrel.events.models import HeldDelivery, ParkedSubject
from kestrel.events.monitoring import causes, tracing

logger = logging.getLogger(__name__)

LONGEST_BACKOFF_SECONDS = 600
# When this many subjects fail with no success in between, the fault is not theirs.
TOO_MANY_IN_A_ROW = 3
# No further call to another system starts after this, so that the batch ends within its lease.
OUTSIDE_BUDGET_SECONDS = 1
# SQLSTATEs: a lost connection, a deadlock, a full disk, a lock timeout, a shutdown.
PASSING_STATES = ("08", "40", "53", "55P03", "57P")


def is_passing(error: Exception) -> bool:
    """Whether the database was away or busy, which says nothing about the event."""
    return (sql.outage_state(error) or "").startswith(PASSING_STATES)


@dataclass(frozen=True)
class Failure:
    envelope: Envelope
    error: Exception


@dataclass
class Attempt:
    claim: Claim
    batch: Batch
    in_a_row: int
    handled: list[Envelope] = field(default_factory=list)
    failures: dict[str, Failure] = field(default_factory=dict)
    outage: Exception | None = None
    """Set when the subscriber as a whole is failing; what is left of the batch stays pending."""
    _unproven: list[str] = field(default_factory=list)

    def run(self) -> None:
        if not self.claim.subscriber.outside:
            return self._try(self.batch.envelopes)
        try:
            with self.claim.subscriber.around_batch():
                self._try_each()
        except Exception as error:
            if is_passing(error):
                raise
            self._give_up(error)
        return None

    def _try_each(self) -> None:
        deadline = time.monotonic() + OUTSIDE_BUDGET_SECONDS
        for envelope in self.batch.envelopes:
            self._try([envelope])
            if time.monotonic() > deadline:
                break

    def _give_up(self, error: Exception) -> None:
        self.outage, self.in_a_row = error, max(self.in_a_row, TOO_MANY_IN_A_ROW)

    def _try(self, envelopes: Sequence[Envelope]) -> None:
        """Splits a batch that fails, until each bad event stands alone."""
        if self.failures:
            envelopes = [each for each in envelopes if each.subject not in self.failures]
        if not envelopes or self.outage:
            return
        error = self._call(envelopes)
        if error is None:
            self.handled += envelopes
            self.in_a_row, self._unproven = 0, []
        elif isinstance(error, Unavailable):
            self._give_up(error)
        elif len(envelopes) == 1:
            self._blame(envelopes[0], error)
        else:
            middle = len(envelopes) // 2
            self._try(envelopes[:middle])
            self._try(envelopes[middle:])

    def _call(self, envelopes: Sequence[Envelope]) -> Exception | None:
        subscriber = self.claim.subscriber
        spans = tracing.handling(subscriber.name, envelopes)
        try:
            if subscriber.outside:
                with spans as traced:
                    subscriber.handle(traced)
                return None
            backfilled = envelopes[0].number <= self.claim.began_after
            with spans as traced, transaction.atomic(), causes.replaying(backfilled):
                subscriber.handle(traced)
                # Deferred constraints would otherwise fail at the commit, for the whole batch.
                connection.check_constraints()
        except Exception as error:
            if is_passing(error):
                raise
            if connection.needs_rollback:  # even the savepoint is gone
                raise OperationalError(f"The connection was lost: {error}") from None
            return error
        return None

    def _blame(self, envelope: Envelope, error: Exception) -> None:
        self.failures[envelope.subject] = Failure(envelope, error)
        if envelope.number < self.claim.works_at:
            return
        self._unproven.append(envelope.subject)
        self.in_a_row += self.batch.parked is None
        if self.in_a_row >= TOO_MANY_IN_A_ROW:
            self.outage = error
            for subject in self._unproven:
                del self.failures[subject]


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
    held = ParkedSubject.objects.filter(lane_id=claim.partition_id, held__event_id=envelope.number)
    parked = held.first() if is_retry else None
    if parked is None:
        if not bundles.remove(claim.partition_id, [envelope.number]):
            return  # skipped by staff during a call to another system
        parked = ParkedSubject(lane_id=claim.partition_id, subject=envelope.subject)
    parked.event_id = envelope.number
    parked.attempts += 1
    parked.failed_at = now
    is_last = for_good or parked.attempts >= settings.KESTREL_BUS_ATTEMPTS
    parked.retry_at = None if is_last else now + backoff(parked.attempts)
    parked.error = summary(failure.error)
    parked.traceback = _storable("".join(traceback.format_exception(failure.error)))
    parked.save()
    if not is_retry:
        partitions.hold({envelope.number: parked.pk})
    with causes.caused_by(causes.Handling([envelope])):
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
