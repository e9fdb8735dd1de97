import json
from datetime import timedelta
from threading import Event

import pytest
from cloudevents.core.formats.json import JSONFormat
from django.db import DatabaseError, transaction
from django.utils import timezone

from kestrel.events import operations
from kestrel.events.bus import publish
from kestrel.events.models import FeedEntry, Receipt, SeenCloudEvent, StoredEvent
from tests.events.sample import BellRang, Flaky, deliver, events_command, note, noted, ring
from tests.support.database import in_thread


def poll(api, after="", limit=100):
    page = api.get("/events", {"after": after, "limit": limit}, expect=200).json()
    return [f"{e['data']['door']}{e['data']['ring']}" for e in page["items"]], page["next"]


def refusal(api, after):
    return api.get("/events", {"after": after}, expect=410).json()["code"]


def test_a_slow_commit_is_delivered_and_is_in_the_feed(api, subscribe):
    subscribe("notes", note, to=[BellRang])
    written, may_commit = Event(), Event()

    @transaction.atomic
    def slow():
        publish(BellRang(door="a"))
        written.set()
        may_commit.wait(30)

    future = in_thread(slow)
    written.wait(30)
    ring("b1")
    deliver()
    first, cursor = poll(api)
    may_commit.set()
    future.result()
    deliver()

    assert (first, poll(api, cursor)[0]) == (["b1"], ["a1"])
    assert noted() == ["b1", "a1"]


@pytest.mark.parametrize("limit", [1, 2, 4, 100])
def test_pages_of_any_size_give_every_event_once(api, limit):
    seen, cursor = poll(api)
    ring("a1", "a2", "a3")
    ring("b1")
    ring("a4", "b2", "b3")
    while (page := poll(api, cursor, limit))[0]:
        assert len(page[0]) <= limit
        seen, cursor = seen + page[0], page[1]

    assert seen == ["a1", "a2", "a3", "b1", "a4", "b2", "b3"]
    assert page[1] == cursor


def test_an_event_is_a_valid_cloud_event(api):
    ring("a1")
    [document] = api.get("/events").json()["items"]

    event = JSONFormat().read(None, json.dumps(document))

    assert (event.get_type(), event.get_subject()) == ("com.example.kestrel.bell.rang", "a")
    assert event.get_extension("schemaversion") == 1
    assert event.get_extension("correlationid")


def test_the_database_refuses_to_change_an_event(db):
    ring("a1")
    with pytest.raises(DatabaseError):
        StoredEvent.objects.update(subject="b")


def test_a_cursor_that_is_no_cursor_is_refused(api):
    assert api.get("/events", {"after": "7"}, expect=422).json()["code"] == "bad_cursor"


def test_a_cursor_past_what_was_restored_is_refused_also_once_the_feed_has_grown_again(api):
    ring("a1")
    ring("a2")
    cursor = poll(api)[1]
    FeedEntry.objects.filter(position=2).delete()  # as in a backup from before the second
    assert refusal(api, cursor) == "cursor_from_before_restore"

    ring("b1")
    assert refusal(api, cursor) == "cursor_from_before_restore"


def test_a_restore_refuses_every_earlier_cursor(api):
    ring("a1")
    cursor = poll(api)[1]

    operations.refuse_earlier_cursors()

    assert refusal(api, cursor) == "cursor_from_before_restore"
    assert poll(api)[0] == ["a1"]


def test_after_pruning_only_a_reader_that_missed_something_is_refused(api, clock):
    start = poll(api)[1]
    ring("a1")
    ring("a2", "a3")
    behind, up_to_date = poll(api, limit=2)[1], poll(api)[1]
    clock.advance(timedelta(days=8))
    ring("a4")

    assert operations.prune(now=timezone.now()) == 3

    assert refusal(api, start) == refusal(api, behind) == "cursor_too_old"
    assert poll(api, up_to_date)[0] == poll(api)[0] == ["a4"]


def test_undelivered_events_are_never_pruned(subscribe, clock, settings, one_partition):
    settings.KESTREL_BUS_ATTEMPTS = 1
    handler = Flaky("a1")
    subscribe("notes", handler, to=[BellRang])
    ring("a1", "a2", "b1")
    for number in range(120):
        ring(f"d{number}")
    deliver()
    ring("c1")
    clock.advance(timedelta(days=400))

    operations.prune(now=timezone.now())
    assert sorted(StoredEvent.objects.values_list("subject", flat=True)) == ["a", "a", "c"]
    assert not Receipt.objects.exists()

    handler.bad.clear()
    events_command("retry", "--all")
    assert noted("a") + noted("c") == ["a1", "a2", "c1"]
    operations.prune(now=timezone.now())
    assert (StoredEvent.objects.count(), FeedEntry.objects.count()) == (0, 1)


def test_seen_cloud_events_are_forgotten_after_thirty_days(db, clock):
    with transaction.atomic():
        operations.first_sightings([("meter", "1")], now=timezone.now())
    for days, left in [(29, 1), (2, 0)]:
        clock.advance(timedelta(days=days))
        operations.prune(now=timezone.now())
        assert SeenCloudEvent.objects.count() == left
