"""Calling a handler, and finding out what is to blame when it fails."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import InterfaceError, OperationalError, connection, transaction

from kestrel.events import causes, tracing
from kestrel.events.delivery.batches import Work
from kestrel.events.delivery.lanes import Claim
from kestrel.events.envelopes import Envelope
from kestrel.events.messages import Unavailable

# When this many subjects fail with no success in between, the fault is not theirs.
TOO_MANY_IN_A_ROW = 3
# No further call to another system starts after this, so that the batch ends within its lease.
OUTSIDE_BUDGET_SECONDS = 1
# SQLSTATEs: a lost connection, a deadlock, a full disk, a lock timeout, a shutdown.
PASSING_STATES = ("08", "40", "53", "55P03", "57P")


def is_passing(error: Exception) -> bool:
    """Whether the database was away or busy, which says nothing about the event."""
    state = getattr(error.__cause__, "sqlstate", None) or "08"
    return isinstance(error, OperationalError | InterfaceError) and state.startswith(PASSING_STATES)


@dataclass(frozen=True)
class Failure:
    envelope: Envelope
    error: Exception


@dataclass
class Attempt:
    claim: Claim
    work: Work
    in_a_row: int
    handled: list[Envelope] = field(default_factory=list)
    failures: dict[str, Failure] = field(default_factory=dict)
    outage: Exception | None = None
    """Set when the subscriber as a whole is failing; what is left of the batch stays pending."""
    _unproven: list[str] = field(default_factory=list)

    def run(self) -> None:
        if not self.claim.subscriber.outside:
            return self._try(self.work.envelopes)
        deadline = time.monotonic() + OUTSIDE_BUDGET_SECONDS
        for envelope in self.work.envelopes:
            self._try([envelope])
            if time.monotonic() > deadline:
                break
        return None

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
            self.outage, self.in_a_row = error, max(self.in_a_row, TOO_MANY_IN_A_ROW)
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
            return error
        return None

    def _blame(self, envelope: Envelope, error: Exception) -> None:
        self.failures[envelope.subject] = Failure(envelope, error)
        if envelope.number < self.claim.works_at:
            return
        self._unproven.append(envelope.subject)
        self.in_a_row += self.work.parked is None
        if self.in_a_row >= TOO_MANY_IN_A_ROW:
            self.outage = error
            for subject in self._unproven:
                del self.failures[subject]
