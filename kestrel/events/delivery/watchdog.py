"""A thread cannot be killed, so a handler that hangs costs its process."""

import logging
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connection

from kestrel.events.delivery.crashes import TOO_MANY_CRASHES
from kestrel.events.delivery.lanes import Claim
from kestrel.events.models import Lane

logger = logging.getLogger(__name__)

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


def start() -> None:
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
    """Unlike a crash, a hang is known to be this lane's own doing, so once is enough."""
    stack = "".join(traceback.format_stack(sys._current_frames().get(thread)))
    logger.critical("%s hangs, so this process has to restart:\n%s", claim.subscriber.name, stack)
    lane = Lane.objects.filter(pk=claim.lane_id, token=claim.token)
    lane.update(crashes=TOO_MANY_CRASHES, blamed=True)
    connection.close()
