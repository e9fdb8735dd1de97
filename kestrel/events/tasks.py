"""Everything that Celery runs, and the bus's own periodic tasks."""

import time
from datetime import timedelta
from threading import Thread
from typing import Any

from celery import signals
from django.db import Error, close_old_connections, connection
from django.utils import timezone

from kestrel.celery import app
from kestrel.core.interpreter import give_back_memory
from kestrel.core.starting import exit_unless_sound
from kestrel.events import monitoring, operations, schedule
from kestrel.events.delivery import crashes, partitions, wakeups
from kestrel.events.delivery.batches import deliver_batch
from kestrel.events.delivery.threads import Threads
from kestrel.events.models import Heartbeat
from kestrel.events.queries import find_subscriber
from kestrel.events.subscribing import SUBSCRIBERS

RUN_PERIODIC = "kestrel.run_periodic"
# After this long a task goes to the back of the queue, so that every subscriber gets its share.
BUDGET_SECONDS = 2
# With no sweep for this long, the broker or beat is away.
SWEEP_IS_LATE_AFTER = timedelta(seconds=2)

apart = Threads()


@app.task(name=wakeups.DELIVER)
def deliver(name: str) -> None:
    is_inside = name in SUBSCRIBERS and not SUBSCRIBERS[name].outside
    if is_inside and wakeups.in_memory():  # then this wake-up stands for later ones
        wakeups.uploads.give_way()
    wakeups.arrived(wakeups.DELIVER, name)
    return deliver_here(name) if is_inside else apart.run(deliver_here, name)


def deliver_here(name: str) -> None:
    crashes.start_watchdog()
    deadline = time.monotonic() + BUDGET_SECONDS
    if subscriber := find_subscriber(name):
        while deliver_batch(subscriber):
            if time.monotonic() > deadline:
                return wakeups.send(wakeups.DELIVER, name)
    return None


@app.task(name=RUN_PERIODIC)
def run_periodic(name: str) -> None:
    wakeups.arrived(RUN_PERIODIC, name)
    if task := schedule.PERIODIC.get(name):
        return apart.run(_run_here, name) if task.outside else _run_here(name)
    return None


def _run_here(name: str) -> None:
    schedule.run_if_due(name, now=timezone.now())


@app.task(name="kestrel.sweep")
def sweep() -> None:
    """Finds what no wake-up announced: retries, periodic tasks, and work whose message was lost."""
    now = timezone.now()
    for name in partitions.subscribers_with_work(now=now):
        wakeups.send(wakeups.DELIVER, name)
    for name in schedule.due(now=now):
        wakeups.send(RUN_PERIODIC, name)
    Heartbeat.objects.bulk_create(
        [Heartbeat(pk=1, swept_at=now)],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["swept_at"],
    )


def _stand_in_for_the_broker(threads: Threads) -> None:
    """While no sweep arrives, a worker finds its own work. The missing sweep is still reported."""
    while not threads.stopping:
        time.sleep(0.5)
        now = timezone.now()
        try:
            if not Heartbeat.objects.filter(swept_at__gt=now - SWEEP_IS_LATE_AFTER).exists():
                for name in partitions.subscribers_with_work(now=now):
                    threads.run(deliver_here, name)
                for name in schedule.due(now=now):
                    threads.run(_run_here, name)
        except Error:
            connection.close()
    connection.close()


@schedule.periodic(every=timedelta(minutes=10))
def prune_events() -> None:
    operations.prune(now=timezone.now())


@schedule.periodic(every=timedelta(minutes=1))
def merge_tallies() -> None:
    monitoring.merge_increments()


@signals.task_prerun.connect
def _drop_broken_connection(**_: Any) -> None:
    close_old_connections()


@signals.task_postrun.connect
def _give_back_memory(**_: Any) -> None:
    give_back_memory()


@signals.setup_logging.connect
def _keep_logging_as_django_set_it(**_: Any) -> None:
    """Celery sets up its own unless something listens to this."""


@signals.celeryd_init.connect
def _worker_is_asked_for(**_: Any) -> None:
    exit_unless_sound()


@signals.worker_init.connect
def _worker_starts(**_: Any) -> None:
    wakeups.this_process.has_worker = True
    if not wakeups.in_memory():
        Thread(target=_stand_in_for_the_broker, args=[apart], name="sweep", daemon=True).start()
    operations.register_subscribers(now=timezone.now())


@signals.worker_shutdown.connect
def _worker_stops(**_: Any) -> None:
    global apart
    wakeups.this_process = wakeups.Process()
    apart.stop()
    apart = Threads()
