"""Telling workers that there is work. A wake-up that is lost costs only the wait for the sweep."""

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db import connection, transaction

from kestrel.celery import app

logger = logging.getLogger(__name__)

DELIVER = "kestrel.deliver"
BROKER_REST_SECONDS = 5


@dataclass
class Process:
    has_worker: bool = False
    broker_rests_until: float = 0
    # Known only with the in-memory broker, whose messages all arrive in this process.
    on_their_way: set[tuple[str, str]] = field(default_factory=set)


this_process = Process()


class WakeUp(set[str]):
    """The subscribers that one transaction has published to."""

    def __call__(self) -> None:
        for name in self:
            send(DELIVER, name)


def after_commit(subscribers: Iterable[str]) -> None:
    for _, callback, *_ in connection.run_on_commit:
        if isinstance(callback, WakeUp):
            return callback.update(subscribers)
    return transaction.on_commit(WakeUp(subscribers))


def send(task: str, name: str) -> None:
    """Never raises: the work is committed, and its sender must not hear otherwise."""
    if time.monotonic() < this_process.broker_rests_until:
        return
    if app.conf.broker_url.startswith("memory:"):
        if not this_process.has_worker or (task, name) in this_process.on_their_way:
            return
        this_process.on_their_way.add((task, name))
    try:
        app.send_task(task, [name], ignore_result=True)
    except Exception as error:
        arrived(task, name)
        this_process.broker_rests_until = time.monotonic() + BROKER_REST_SECONDS
        logger.warning("The broker is away (%s); events wait in the database.", error)


def stands_for_later_ones(name: str) -> bool:
    """Whether this subscriber gets no other wake-up until this one has `arrived`."""
    return (DELIVER, name) in this_process.on_their_way


def arrived(task: str, name: str) -> None:
    this_process.on_their_way.discard((task, name))
