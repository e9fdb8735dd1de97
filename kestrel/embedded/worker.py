"""Celery's worker and schedule, as threads of `kestrel serve`."""

import atexit
import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

from celery.beat import Service
from celery.worker import state

from kestrel.celery import app
from kestrel.events.delivery import crashes

logger = logging.getLogger(__name__)

GRACE_SECONDS = 8


@contextmanager
def working() -> Iterator[None]:
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    crashes.on_hang(_restart)
    worker = app.WorkController(without_heartbeat=True, without_mingle=True, without_gossip=True)

    def work() -> None:
        worker.start()
        if state.should_stop is None:
            logger.critical("The worker has ended, so this process has to restart.")
            time.sleep(1)
            _restart()

    thread = Thread(target=work, name="worker", daemon=True)
    thread.start()
    beat = Service(app, scheduler_cls=app.conf.beat_scheduler)
    Thread(target=beat.start, name="schedule", daemon=True).start()
    try:
        yield
    finally:
        state.should_stop = os.EX_OK  # type: ignore[assignment]
        thread.join(GRACE_SECONDS)
        if state.active_requests:
            logger.warning("Not waiting for a long task; it runs again after the next start.")
            exit_at_once()


def exit_at_once() -> None:
    """An ordinary exit would wait for every thread that is at work."""
    atexit._run_exitfuncs()
    os._exit(os.EX_OK)


def _restart() -> None:
    """Under the same process id. The private PostgreSQL keeps running meanwhile."""
    os.execv(sys.executable, sys.orig_argv)
