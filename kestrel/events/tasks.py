"""Everything that Celery runs."""

import time
from typing import Any

from celery import signals
from django.utils import timezone

from kestrel.celery import app
from kestrel.events import operations, schedule, wakeups
from kestrel.events.delivery import lanes, watchdog
from kestrel.events.delivery.turns import take_turn
from kestrel.events.models import Heartbeat
from kestrel.events.queries import find_subscriber

RUN_PERIODIC = "kestrel.run_periodic"
# After this long a task goes to the back of the queue, so that every subscriber gets its share.
BUDGET_SECONDS = 2


@app.task(name=wakeups.DELIVER)
def deliver(name: str) -> None:
    wakeups.arrived(wakeups.DELIVER, name)
    watchdog.start()
    deadline = time.monotonic() + BUDGET_SECONDS
    if subscriber := find_subscriber(name):
        while take_turn(subscriber):
            if time.monotonic() > deadline:
                return wakeups.send(wakeups.DELIVER, name)
    return None


@app.task(name=RUN_PERIODIC)
def run_periodic(name: str) -> None:
    wakeups.arrived(RUN_PERIODIC, name)
    if name in schedule.PERIODIC:
        schedule.run_if_due(name, now=timezone.now())


@app.task(name="kestrel.sweep")
def sweep() -> None:
    """Finds what no wake-up announced: retries, periodic tasks, and work whose message was lost."""
    now = timezone.now()
    for name in lanes.subscribers_with_work(now=now):
        wakeups.send(wakeups.DELIVER, name)
    for name in schedule.due(now=now):
        wakeups.send(RUN_PERIODIC, name)
    Heartbeat.objects.bulk_create(
        [Heartbeat(pk=1, swept_at=now)],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["swept_at"],
    )


@signals.worker_init.connect
def _worker_starts(**_: Any) -> None:
    wakeups.this_process.has_worker = True
    operations.register_subscribers(now=timezone.now())


@signals.worker_shutdown.connect
def _worker_stops(**_: Any) -> None:
    wakeups.this_process = wakeups.Process()
