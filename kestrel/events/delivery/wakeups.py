"""Telling workers that there is work. A wake-up that is lost costs only the wait for the sweep."""

import logging
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from django.db import transaction

from kestrel.celery import app
from kestrel.core.deadlines import call_within

logger = logging.getLogger(__name__)

DELIVER = "kestrel.deliver"
BROKER_DEADLINE_SECONDS = 2
BROKER_REST_SECONDS = 5
# About the time between one answer and the same caller's next upload.
QUIET_SECONDS = 0.02
LONGEST_WAIT_SECONDS = 1


@dataclass
class Process:
    has_worker: bool = False
    broker_rests_until: float = 0
    # One of these stands for any like it, until it is sent or, in this process, has arrived.
    on_their_way: set[tuple[str, str]] = field(default_factory=set)
    sender: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1, "wake-ups"))


this_process = Process()


def after_commit(subscribers: Iterable[str]) -> None:
    for name in subscribers:
        transaction.on_commit(partial(send, DELIVER, name))


def send(task: str, name: str) -> None:
    """Never waits or raises: the work is committed, and its sender must not hear otherwise."""
    if (task, name) in this_process.on_their_way or (in_memory() and not this_process.has_worker):
        return
    this_process.on_their_way.add((task, name))
    if in_memory():
        app.send_task(task, [name], ignore_result=True)
    else:
        this_process.sender.submit(_tell_broker, task, name)


def in_memory() -> bool:
    return bool(app.conf.broker_url.startswith("memory:"))


def arrived(task: str, name: str) -> None:
    this_process.on_their_way.discard((task, name))


def _tell_broker(task: str, name: str) -> None:
    arrived(task, name)
    if time.monotonic() < this_process.broker_rests_until:
        return

    def publish() -> None:
        # Calls that a hung broker still holds use up the pool, and then no more are made.
        with app.producer_pool.acquire(block=False) as producer:
            app.send_task(task, [name], ignore_result=True, producer=producer)

    try:
        call_within(BROKER_DEADLINE_SECONDS, publish)
    except Exception as error:
        this_process.broker_rests_until = time.monotonic() + BROKER_REST_SECONDS
        logger.warning("The broker is away (%s); events wait in the database.", error)


@dataclass
class Uploads:
    """A worker that shares its process with the web server gives way while uploads keep coming.

    The two share one interpreter anyway, and the events that pile up meanwhile cost less each.
    So a burst is answered sooner, and also handled sooner.
    """

    running: set[object] = field(default_factory=set)
    last_ended: float = 0

    @contextmanager
    def under_way(self) -> Iterator[None]:
        self.running.add(this := object())
        try:
            yield
        finally:
            self.last_ended = time.perf_counter()
            self.running.remove(this)

    def give_way(self) -> None:
        deadline = time.perf_counter() + LONGEST_WAIT_SECONDS
        while (now := time.perf_counter()) < deadline:
            quiet_for = 0 if self.running else now - self.last_ended
            if quiet_for >= QUIET_SECONDS:
                return
            time.sleep(QUIET_SECONDS - quiet_for)


uploads = Uploads()
