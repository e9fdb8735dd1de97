from threading import Event

import pytest
from django.contrib.auth.models import Group
from django.core.management import CommandError
from django.db import transaction

from kestrel.events import operations
from kestrel.events.bus import Rebuild, outside_subscriber, publish
from kestrel.events.models import StoredEvent
from tests.events.sample import BellRang, DoorOpened, Flaky, events_command, note, noted, ring
from tests.support.bus import drain, published
from tests.support.database import at_once, in_thread


def note_and_open(events):
    note(events)
    publish(*(DoorOpened(door=event.door) for event in events))


def test_a_new_subscriber_starts_at_the_present(subscribe):
    ring("a1")
    subscribe("notes", note, to=[BellRang])
    ring("a2")
    drain()

    assert noted() == ["a2"]
    with pytest.raises(CommandError, match="not declared `replayable`"):
        events_command("replay", "notes", "--backfill")


def test_a_backfill_comes_before_new_events_and_publishes_nothing(subscribe):
    ring("a1", "a2")
    subscribe("notes", note_and_open, to=[BellRang], backfill=True)
    ring("a3")
    drain()

    assert noted() == ["a1", "a2", "a3"]
    assert len(published(DoorOpened)) == 1


def test_a_backfill_includes_an_event_that_was_still_being_committed(subscribe):
    written = Event()

    @transaction.atomic
    def slow():
        publish(BellRang(door="a"))
        written.set()
        Event().wait(0.3)

    future = in_thread(slow)
    written.wait(30)
    subscribe("notes", note, to=[BellRang], backfill=True)
    future.result()
    drain()

    assert noted() == ["a1"]


def test_a_backfill_that_staff_ask_for_twice_happens_once(subscribe):
    ring("a1")
    subscribe("notes", note, to=[BellRang], replayable=True)
    ring("b1")
    events_command("replay", "notes", "--backfill")
    events_command("replay", "notes", "--backfill")

    assert sorted(noted()) == ["a1", "b1"]


def test_a_dry_run_reports_failures_and_changes_nothing(subscribe):
    ring("a1", "b1", "c1")
    subscribe("notes", Flaky("b1"), to=[BellRang])
    subscribe("opener", note_and_open, to=[BellRang])

    outcome = operations.dry_run("notes", StoredEvent.objects.all())
    said = events_command("replay", "opener", "--dry-run", "--from", "2020-01-01", "--subject", "a")

    assert (outcome.events, [each.envelope.subject for each in outcome.failures]) == (3, ["b"])
    assert "1 tried, 0 failed" in said
    assert noted() == published(DoorOpened) == []


def test_a_subscriber_that_sends_mail_cannot_be_dry_run(subscribe):
    subscribe("mails", lambda *_: None, to=[BellRang], using=outside_subscriber)
    with pytest.raises(CommandError, match="cannot be rolled back"):
        events_command("replay", "mails", "--dry-run")


def test_a_rebuild_under_live_traffic_ends_at_the_same_figures(subscribe):
    def summarise(doors):
        for door in doors:
            latest = max(each.ring for each in published(BellRang) if each.door == door)
            Group.objects.filter(name__startswith=f"ring {door}").delete()
            note([BellRang(door=door, ring=latest)])

    def handler(events):
        summarise({event.door for event in events})

    def traffic():
        for number in range(2, 10):
            ring(f"a{number}", f"b{number}")
            drain()

    def rebuilds():
        for _ in range(10):
            events_command("replay", "notes", "--rebuild")

    way = Rebuild(subjects=lambda: "abc", apply=summarise)
    subscribe("notes", handler, to=[BellRang], rebuild=way)
    ring("a1", "b1", "c1")
    drain()
    Group.objects.filter(name__startswith="ring").delete()

    at_once(traffic, rebuilds)

    assert sorted(noted()) == ["a9", "b9", "c1"]
