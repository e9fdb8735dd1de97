"""Races between workers, staged: one is held inside a handler while another acts."""

from datetime import timedelta
from threading import Event

import pytest
from django.db import connection
from django.utils import timezone

from kestrel.events import schedule, tasks
from kestrel.events.bus import outside_subscriber
from kestrel.events.delivery import wakeups
from kestrel.events.models import PeriodicTask
from tests.events.sample import BellRang, deliver, lag, note, noted, ring
from tests.support.database import at_once, in_thread

pytestmark = pytest.mark.usefixtures("db", "clock", "one_partition", "own_workers")


class Stall:
    """Holds the first worker that calls it."""

    def __init__(self):
        self.reached, self.over = Event(), Event()

    def __call__(self):
        if not self.reached.is_set():
            self.reached.set()
            self.over.wait(60)

    def start_worker(self, subscriber):
        self.worker = in_thread(lambda: tasks.deliver_here(subscriber))
        assert self.reached.wait(60)

    def end(self):
        self.over.set()
        self.worker.result(60)


@pytest.fixture
def stall():
    stall = Stall()
    yield stall
    stall.over.set()


def stall_and_note(stall):
    def handler(events):
        stall()
        note(events)

    return handler


def rows(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall()


def test_a_second_worker_cannot_take_a_subject_s_next_event(subscribe, stall, clock):
    subscribe("notes", stall_and_note(stall), to=[BellRang], batch_size=1)
    ring("a1", "a2")
    stall.start_worker("notes")
    clock.advance(timedelta(hours=1))

    tasks.deliver("notes")
    assert noted() == []
    stall.end()

    assert noted() == ["a1", "a2"]


def test_a_frozen_worker_loses_its_partition_and_its_effects(subscribe, stall, clock):
    def note_and_stall(events):
        note(events)
        stall()

    subscribe("notes", note_and_stall, to=[BellRang], timeout=timedelta(seconds=0.5))
    ring("a1")
    stall.start_worker("notes")
    clock.advance(timedelta(minutes=1))

    deliver()
    stall.end()

    assert noted() == ["a1"]
    assert lag().pending == 0


def test_a_sender_that_outlasts_its_lease_is_fenced_off(subscribe, stall, clock):
    sent = []

    def send(event, envelope):
        if event.ring == 1 and not stall.reached.is_set():
            stall()
            raise ValueError("Too late to count")
        sent.append(event.ring)

    subscribe("relay", send, to=[BellRang], using=outside_subscriber)
    ring("a1", "a2", "a3")
    stall.start_worker("relay")
    tasks.deliver_here("relay")
    assert sent == [], "the lease keeps a second worker out"

    clock.advance(timedelta(minutes=2))
    tasks.deliver_here("relay")
    stall.end()

    assert sent == [1, 2, 3]
    assert (lag("relay").pending, lag("relay").parked) == (0, 0)


def test_a_call_to_another_system_holds_no_transaction_open(subscribe):
    states = []

    def send(event, envelope):
        states.append(connection.connection.info.transaction_status.name)

    subscribe("relay", send, to=[BellRang], using=outside_subscriber)
    ring("a1")
    deliver()

    assert states == ["IDLE"]


def test_a_worker_leaves_nothing_in_its_session_for_pgbouncer_to_lose(subscribe):
    subscribe("notes", note, to=[BellRang])
    ring("a1")
    deliver()

    assert noted() == ["a1"]
    assert rows("SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()") == []
    assert rows("SELECT pg_listening_channels()") == rows("TABLE pg_prepared_statements") == []
    assert rows("SHOW statement_timeout") == [("0",)]


def test_tables_that_turn_over_are_vacuumed_whatever_their_size():
    often = rows(
        """
        SELECT relname FROM pg_class
        WHERE 'autovacuum_vacuum_scale_factor=0' = ANY (reloptions) AND relname LIKE 'events%'
        """
    )
    assert {("events_bundle",), ("events_helddelivery",), ("events_lane",)} <= set(often)


def test_a_task_that_has_used_its_time_goes_to_the_back_of_the_queue(subscribe, monkeypatch):
    subscribe("notes", note, to=[BellRang], batch_size=2)
    ring("a1", "a2", "a3")
    queue = []
    monkeypatch.setattr(tasks, "BUDGET_SECONDS", 0)
    monkeypatch.setattr(wakeups, "send", lambda task, name: queue.append(name))

    tasks.deliver("notes")

    assert (noted(), queue) == (["a1", "a2"], ["notes"])


def test_a_wake_up_that_comes_four_times_at_once_has_one_effect(subscribe):
    subscribe("notes", note, to=[BellRang])
    ring("a1")

    at_once(*[lambda: tasks.deliver("notes")] * 4)

    assert noted() == ["a1"]


@pytest.fixture
def hourly(monkeypatch):
    def declare(work):
        monkeypatch.setitem(schedule.PERIODIC, "chore", schedule.Periodic(work, timedelta(hours=1)))

    return declare


def test_a_periodic_task_runs_once_however_many_schedulers_ask(hourly, clock):
    runs = []
    hourly(lambda: runs.append(timezone.now()))

    for minutes, expected in [(0, 1), (59, 1), (2, 2)]:
        clock.advance(timedelta(minutes=minutes))
        at_once(*[lambda: tasks.run_periodic("chore")] * 3)
        assert len(runs) == expected


def test_a_periodic_task_that_fails_is_shown_and_comes_back_early(hourly, clock, staff):
    outcomes = [1, 0]
    hourly(lambda: 1 / outcomes.pop())
    tasks.run_periodic("chore")
    assert "ZeroDivisionError" in staff.get("/admin/events/subscription/").text

    clock.advance(timedelta(minutes=11))
    tasks.run_periodic("chore")

    assert (outcomes, PeriodicTask.objects.get().error) == ([], "")
