"""Real Celery workers with handlers that kill, hang or hold them.

python -m tests.events.troubled_worker SCENARIO N        N workers, each restarted when it dies
python -m tests.events.troubled_worker SCENARIO serve    `kestrel serve`
"""

# ruff: noqa: E402

import os
import signal
import sys
import time
from datetime import timedelta
from pathlib import Path

import django

django.setup()

from django.core.management import call_command

from kestrel.embedded import worker
from kestrel.events import schedule, tasks
from kestrel.events.bus import outside_subscriber, subscriber
from kestrel.events.delivery import partitions
from tests.events.sample import BellRang, DoorOpened, note

BAD = BellRang(door="a", ring=2)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_once(marker):
    if not Path(marker).exists():
        Path(marker).touch()
        die()


def deadly():
    @subscriber("notes", to=[BellRang])
    def handler(events):
        note(events)
        if BAD in events:
            time.sleep(0.1)
            die()

    @subscriber("bystander", to=[DoorOpened])
    def still_busy_when_that_happens(events):
        time.sleep(1)


def hanging():
    @subscriber("notes", to=[BellRang], timeout=timedelta(seconds=1.5))
    def handler(events):
        note(events)
        if BAD in events:
            time.sleep(3600)


def slow():
    @subscriber("slow", to=[BellRang], batch_size=1)
    def dawdle(events):
        time.sleep(200)

    subscriber("notes", to=[BellRang])(note)


def killed_once():
    @subscriber("notes", to=[BellRang], batch_size=1)
    def handler(events):
        note(events)
        if BAD in events:
            die_once("killed in the handler")

    @outside_subscriber("relay", to=[BellRang], timeout=timedelta(seconds=2))
    def relay(event, envelope):
        with Path("relayed").open("a") as file:
            print(envelope.id, event.ring, file=file)
        if event == BAD:
            die_once("killed in the relay")


def supervise(workers):
    """Forking spares each restart the imports."""
    for _ in range(workers):
        start_worker()
    while os.wait():
        start_worker()


def start_worker():
    if os.fork():
        return
    with worker.working():
        while True:
            time.sleep(0.05)
            tasks.sweep()


if __name__ == "__main__":
    scenario, how = sys.argv[1:]
    {each.__name__: each for each in (deadly, hanging, slow, killed_once)}[scenario]()
    partitions.LEASE = timedelta(seconds=0.2)
    schedule.PERIODIC.clear()
    if how == "serve":
        call_command("serve", port=0)
    else:
        supervise(int(how))
