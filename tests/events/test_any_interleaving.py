"""Publishers, workers and staff all at once, with failures everywhere.

The seed fixes what each of them does, and which events fail how. Their timing is left free.
"""

import time
from collections import defaultdict
from functools import partial
from random import Random

import pytest
from django.contrib.auth.models import Group
from django.db import connection, transaction
from django.utils import timezone

from kestrel.events import monitoring, operations, queries, tasks
from kestrel.events.bus import Unavailable, outside_subscriber, publish
from tests.events.sample import BellRang, note, noted
from tests.support.database import at_once

DOORS = "abcdefgh"
SUBSCRIBERS = ["notes", "relay"]


def bug():
    raise ValueError("A bug")


def outage():
    raise Unavailable("An outage")


def deadlock():
    connection.cursor().execute("DO $$ BEGIN RAISE deadlock_detected; END $$")


def lost_connection():
    connection.cursor().execute("SELECT pg_terminate_backend(pg_backend_pid())")


class Run:
    def __init__(self):
        self.committed = defaultdict(list)
        self.troubles = defaultdict(list)
        self.relayed = []
        self.fed = []
        self.cursor = None
        self.publishers_done = []
        self.deadline = time.monotonic() + 100

    def handler(self, events):
        note(events)
        for event in events:
            self._meet_trouble("notes", event)

    def relay(self, event, envelope):
        self._meet_trouble("relay", event)
        self.relayed.append(event)

    def publisher(self, random):
        try:
            for _ in range(20):
                self._publish(random)
        finally:
            self.publishers_done.append(True)

    def worker(self, random):
        """Woken at random, mostly for nothing and often together with another."""
        while self._goes_on():
            tasks.deliver_here(random.choice(SUBSCRIBERS))
            time.sleep(random.uniform(0, 0.03))

    def staff(self, random):
        while self._goes_on():
            subscription = queries.subscription(random.choice(SUBSCRIBERS))
            operations.pause(subscription, now=timezone.now())
            operations.retry(queries.failed_events(), now=timezone.now())
            operations.resume(subscription)
            self.read_feed(limit=random.randint(1, 20))
            time.sleep(random.uniform(0, 0.1))

    def read_feed(self, *, limit):
        page = operations.read_feed(after=self.cursor, limit=limit)
        self.fed += [each.open() for each in page.envelopes]
        self.cursor = str(page.next)

    @transaction.atomic
    def _publish(self, random):
        doors = random.choices(DOORS, k=random.randint(1, 4))
        subjects = Group.objects.filter(name__in=doors).order_by("name")
        assert list(subjects.select_for_update())
        events = [BellRang(door=door, ring=random.getrandbits(40)) for door in doors]
        for event in events:
            for name in SUBSCRIBERS:
                self.troubles[name, event] = random.choices(
                    [[], [bug] * random.randint(1, 6), [outage], [deadlock], [lost_connection]],
                    weights=[85, 10, 3, 1, 1],
                )[0]
        publish(*events)
        time.sleep(random.uniform(0, 0.02))  # so that commits overtake each other
        if random.random() < 0.2:
            transaction.set_rollback(True)
        else:
            for event in events:
                self.committed[event.door].append(event)

    def _meet_trouble(self, subscriber, event):
        if troubles := self.troubles[subscriber, event]:
            troubles.pop()()

    def _goes_on(self):
        assert time.monotonic() < self.deadline, queries.status(now=timezone.now())
        return len(self.publishers_done) < 2 or queries.status(now=timezone.now()).pending


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.usefixtures("own_workers")
def test_each_effect_happens_once_and_in_order_per_subject(subscribe, settings, seed):
    settings.KESTREL_BUS_PARTITIONS = 2**seed
    settings.KESTREL_BUS_ATTEMPTS = 2
    settings.KESTREL_BUS_BACKOFF_SECONDS = 0.002
    Group.objects.bulk_create(Group(name=door) for door in DOORS)
    run = Run()
    subscribe("notes", run.handler, to=[BellRang], batch_size=7)
    subscribe("relay", run.relay, to=[BellRang], using=outside_subscriber)
    roles = [run.publisher] * 2 + [run.worker] * 3 + [run.staff]

    at_once(*(partial(role, Random(f"{seed} {n}")) for n, role in enumerate(roles)))

    run.read_feed(limit=1000)
    for door in DOORS:
        events = run.committed[door]
        assert noted(door) == [f"{door}{event.ring}" for event in events]
        assert [event for event in run.fed if event.door == door] == events
        assert [event for event in dict.fromkeys(run.relayed) if event.door == door] == events
    assert monitoring.totals()["handler_retries"].keys() == {("notes",), ("relay",)}
