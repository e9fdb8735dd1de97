"""Old and new code side by side."""

import pytest
from django.utils import timezone

from kestrel.events import operations, tasks
from kestrel.events.subscribing import SUBSCRIBERS
from tests.events.sample import (
    BellRang,
    DoorOpened,
    commit,
    deliver,
    deliver_with_retries,
    events_command,
    lag,
    note,
    noted,
    ring,
)

pytestmark = pytest.mark.usefixtures("clock", "own_workers")


def test_old_code_feeds_a_subscriber_that_it_does_not_know_and_leaves_it_alone(subscribe):
    subscribe("notes", note, to=[BellRang])
    new_code = SUBSCRIBERS.pop("notes")
    operations.register_subscribers(now=timezone.now(), drop_types=True)
    ring("a1")
    tasks.deliver("notes")
    deliver()
    assert (lag().pending, lag().parked) == (1, 0)

    SUBSCRIBERS["notes"] = new_code
    deliver()

    assert noted() == ["a1"]


def test_old_code_leaves_a_subscriber_alone_that_has_gained_a_type(subscribe):
    old, new = [], []
    subscribe("ears", new.extend, to=[BellRang, DoorOpened])
    new_code = SUBSCRIBERS.pop("ears")
    subscribe("ears", old.extend, to=[BellRang])
    commit(DoorOpened(door="a"))
    tasks.deliver("ears")
    deliver()

    SUBSCRIBERS["ears"] = new_code
    deliver()

    assert (old, new) == ([], [DoorOpened(door="a")])


def test_an_event_of_a_newer_version_waits_for_newer_code(subscribe, monkeypatch, clock):
    subscribe("notes", note, to=[BellRang])
    with monkeypatch.context() as new_code:
        new_code.setattr(BellRang, "schema_version", 2)
        ring("a1")
    deliver_with_retries(clock)
    assert "needs newer code" in lag().error
    assert lag().parked == 0

    monkeypatch.setattr(BellRang, "schema_version", 2)
    deliver()

    assert noted() == ["a1"]


def test_an_event_of_an_older_version_is_upgraded_for_its_handler(subscribe, monkeypatch):
    subscribe("notes", note, to=[BellRang])
    ring("a1")
    monkeypatch.setattr(BellRang, "schema_version", 2)
    monkeypatch.setattr(BellRang, "upgrade", lambda data, version: data | {"ring": 10 * version})

    deliver()

    assert noted() == ["a10"]


def test_a_subscriber_whose_code_is_gone_can_be_removed(api, subscribe):
    subscribe("notes", note, to=[BellRang])
    ring("a1")
    del SUBSCRIBERS["notes"]

    events_command("remove", "notes")
    ring("a2")

    status = api.get("/status").json()
    assert status["pending"] == 0
    assert "notes" not in [each["name"] for each in status["subscribers"]]
