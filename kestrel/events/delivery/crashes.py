"""Finding the event that kills or hangs its worker, when no exception is left to tell.

A crash takes down every partition that the process was busy with, so it proves nothing about any
one. A partition that keeps crashing goes over to batches of one. An event that keeps crashing then
gets the process to itself, and only if it crashes that too is it a dead letter.

A thread cannot be killed, so a handler that hangs costs its process: the watchdog sees to that.
"""

import logging
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.utils import timezone

from kestrel.events import monitoring
from kestrel.events.delivery import attempts, partitions
from kestrel.events.delivery.attempts import Failure
from kestrel.events.delivery.partitions import Batch, Claim, next_batch
from kestrel.events.models import Partition

logger = logging.getLogger(__name__)

# This many crashes in a row lead to batches of one, and as many on one event to a dead letter.
TOO_MANY_CRASHES = 3


class WorkerDied(Exception):
    pass


def needs_care(claim: Claim) -> bool:
    """Whether to handle one event alone. If so, this commits which one, for the next claim."""
    if claim.crashes < TOO_MANY_CRASHES and not claim.careful_up_to:
        return False
    partition = Partition.objects.filter(pk=claim.partition_id)
    with transaction.atomic():
        claim.lock()
        up_to = claim.careful_up_to or _end_of_crashed_batch(claim)
        batch = next_batch(claim, size=1, parked_first=True)
        if not batch.envelopes:
            return True
        number = batch.envelopes[0].number
        if number == claim.suspect and claim.blamed:
            _bury(claim, batch)
        elif number <= up_to:
            if number != claim.suspect:
                partition.update(careful_up_to=up_to, suspect=number, crashes=1, blamed=False)
            elif claim.crashes + 1 >= TOO_MANY_CRASHES:
                be_alone()
                lease = partitions.lease_of(claim.subscriber)
                partition.update(blamed=True, leased_until=timezone.now() + lease)
            return True
        partition.update(careful_up_to=0, suspect=0, crashes=1, blamed=False)
        return False


def _end_of_crashed_batch(claim: Claim) -> int:
    envelopes = next_batch(claim, size=claim.subscriber.batch_size).envelopes
    return envelopes[-1].number if envelopes else 0


def _bury(claim: Claim, batch: Batch) -> None:
    failure = Failure(batch.envelopes[0], WorkerDied("The worker died or hung on this event."))
    attempts.park(claim, failure, is_retry=batch.parked is not None, now=claim.at, for_good=True)
    monitoring.increment([("handler_errors", [claim.subscriber.name], 1)])


_changed = threading.Condition()
_together: set[int] = set()
_queue_to_be_alone: list[int] = []


@contextmanager
def among_others() -> Iterator[None]:
    """Every batch runs in this. It starts once no other batch wants to be alone."""
    thread = threading.get_ident()
    with _changed:
        _changed.wait_for(lambda: not _queue_to_be_alone)
        _together.add(thread)
    try:
        yield
    finally:
        with _changed:
            _together.discard(thread)
            if thread in _queue_to_be_alone:
                _queue_to_be_alone.remove(thread)
            _changed.notify_all()


def be_alone() -> None:
    """Waits for the other batches to end. None starts until this one has."""
    thread = threading.get_ident()
    with _changed:
        _together.discard(thread)
        _queue_to_be_alone.append(thread)
        _changed.notify_all()
        _changed.wait_for(lambda: not _together and _queue_to_be_alone[0] == thread)


_running: dict[int, tuple[Claim, float]] = {}
_started = threading.Lock()


def _exit() -> None:
    """For whatever supervises the worker to start it again."""
    os._exit(os.EX_SOFTWARE)


_restart: Callable[[], object] = _exit


def on_hang(restart: Callable[[], object]) -> None:
    """Replaces exiting. `restart` is called in the watchdog's thread, and must end the process."""
    global _restart
    _restart = restart


def start_watchdog() -> None:
    if _started.acquire(blocking=False):
        threading.Thread(target=_watch, name="watchdog", daemon=True).start()


@contextmanager
def watching(claim: Claim) -> Iterator[None]:
    thread = threading.get_ident()
    _running[thread] = claim, time.monotonic() + claim.subscriber.hung_after_seconds
    try:
        yield
    finally:
        del _running[thread]


def _watch() -> None:
    while True:
        time.sleep(0.5)
        for thread, (claim, deadline) in _running.copy().items():
            if time.monotonic() > deadline:
                try:
                    _record(claim, thread)
                finally:
                    _restart()
                return


def _record(claim: Claim, thread: int) -> None:
    """Unlike a crash, a hang is known to be this partition's own doing, so once is enough."""
    stack = "".join(traceback.format_stack(sys._current_frames().get(thread)))
    logger.critical("%s hangs, so this process has to restart:\n%s", claim.subscriber.name, stack)
    partition = Partition.objects.filter(pk=claim.partition_id, token=claim.token)
    partition.update(crashes=TOO_MANY_CRASHES, blamed=True)
    connection.close()
