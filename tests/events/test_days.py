"""The event log's table a day: how one begins, and how it goes."""

from contextlib import contextmanager
from datetime import timedelta
from threading import Event

import pytest
from django.db import transaction
from django.utils import timezone

from kestrel.core import sql
from kestrel.events import operations, queries
from kestrel.events.bus import publish
from kestrel.events.models import StoredEvent
from kestrel.events.operations import days
from tests.events.sample import BellRang, Flaky, deliver, events_command, lag, note, noted, ring
from tests.events.test_feed import poll
from tests.support.database import at_once, in_thread


@pytest.fixture
def wait(db, clock):
    """Lets days pass, after which a worker prunes."""

    def wait(days):
        clock.advance(timedelta(days=days))
        operations.prune(now=timezone.now())

    return wait


def tables():
    """The subjects in each table that has any, oldest first."""
    statement = "SELECT string_agg(subject, '' ORDER BY id) FROM events_storedevent"
    return [each for (each,) in sql.run(f"{statement} GROUP BY tableoid ORDER BY min(id)")]


def table_of(subject):
    statement = "SELECT tableoid::regclass::text FROM events_storedevent WHERE subject = %(it)s"
    return sql.run(statement, it=subject)[0][0]


@contextmanager
def slow_publisher(door):
    written, may_commit = Event(), Event()

    @transaction.atomic
    def slow():
        publish(BellRang(door=door))
        written.set()
        may_commit.wait(30)

    future = in_thread(slow)
    written.wait(30)
    try:
        yield
    finally:
        may_commit.set()
        future.result()


def test_each_day_gets_a_table_which_is_dropped_when_its_last_event_is_too_old(wait, api):
    ring("a1", "b1")
    wait(0)
    ring("c1")
    wait(1)
    ring("d1")
    first = table_of("a")
    wait(5.9)
    assert tables() == ["abc", "d"]
    [event] = StoredEvent.objects.filter(subject="b")
    assert queries.find_events(str(event.envelope.id)).get() == event

    wait(0.2)

    assert (tables(), poll(api)[0]) == (["d"], ["d1"])
    assert sql.run("SELECT to_regclass(%(it)s)::text", it=first) == [(None,)]


def test_events_keep_their_order_when_the_clock_jumps_and_no_worker_runs(
    wait, clock, subscribe, api, settings
):
    settings.KESTREL_KEEP_EVENTS_DAYS = 1000
    subscribe("notes", note, to=[BellRang])
    for number, jump in enumerate([40, -3, 365, -400]):
        ring(f"a{2 * number}")
        clock.advance(timedelta(days=jump))
        ring(f"a{2 * number + 1}")
        wait(0)
    deliver()

    assert noted() == poll(api)[0] == [f"a{number}" for number in range(8)]
    assert tables() == ["aa"] * 4


def test_an_event_from_a_clock_that_ran_ahead_does_not_stop_retention(wait):
    wait(365)
    ring("a1")
    wait(-365)
    ring("b1")
    wait(8)

    assert tables() == []


def test_a_day_begins_once_and_waits_for_no_publisher(wait, clock, subscribe):
    subscribe("notes", note, to=[BellRang])
    ring("a1")
    with slow_publisher("s"):
        clock.advance(timedelta(days=1))
        at_once(*[lambda: wait(0)] * 3)
        ring("b1")
        assert tables() == ["a", "b"]
    ring("s2")
    deliver()

    assert (tables(), noted("s")) == (["as", "bs"], ["s1", "s2"])


def test_a_day_stays_while_a_publisher_is_still_at_it(wait, subscribe, caplog):
    ring("a1")
    subscribe("notes", note, to=[BellRang])
    with slow_publisher("s"):
        wait(8)
    assert "stays for now" in caplog.text

    wait(0)
    assert tables() == ["s"]
    deliver()
    assert noted() == ["s1"]


def test_a_dead_letter_outlives_its_day_and_is_not_moved_again(wait, subscribe, settings):
    settings.KESTREL_BUS_ATTEMPTS = 1
    handler = Flaky("a1")
    subscribe("notes", handler, to=[BellRang])
    ring("a1", "b1", "a2")
    deliver()
    whole = table_of("a")

    wait(8)
    small = table_of("a")
    wait(1)

    assert (tables(), table_of("a")) == (["aa"], small)
    assert small != whole
    assert (lag().pending, lag().dead) == (2, 1)
    assert "dead" in events_command("trace", "a")
    events_command("skip", "--subject", "a", "--reason", "A test ring")
    wait(0)
    deliver()
    wait(0)
    assert (tables(), noted("a")) == ([], ["a2"])


def test_a_day_with_a_great_backlog_stays_whole(wait, subscribe, monkeypatch):
    monkeypatch.setattr(days, "MOST_TO_CARRY_OVER", 1)
    ring("a1")
    subscribe("notes", note, to=[BellRang])
    ring("b1", "c1")

    wait(8)
    assert tables() == ["abc"]

    deliver()
    wait(0)
    assert (tables(), sorted(noted())) == ([], ["b1", "c1"])
