from datetime import timedelta

import msgspec
import pytest
from django.db import connection, transaction
from django.db.transaction import TransactionManagementError
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from kestrel.core.refusals import Conflict
from kestrel.events import operations, queries
from kestrel.events.bus import Reply, handles, outside_subscriber, publish
from kestrel.events.delivery import recent
from kestrel.events.models import Bundle, Delivery, StoredEvent
from tests.events.sample import BellRang, DoorOpened, Flaky, OpenDoor, commit, note, noted, ring
from tests.support.bus import drain, published


def test_each_subscriber_gets_each_event_once_and_in_order(subscribe):
    heard = []
    subscribe("notes", note, to=[BellRang])
    subscribe("ears", heard.extend, to=[BellRang, DoorOpened])
    ring("a1", "b1", "a2")
    commit(DoorOpened(door="a"), BellRang(door="a", ring=3))

    assert drain() == 9
    assert drain() == 0
    assert noted("a") == ["a1", "a2", "a3"]
    assert DoorOpened(door="a") in heard


def test_publishing_outside_a_transaction_is_refused(db):
    with pytest.raises(TransactionManagementError):
        publish(BellRang(door="a"))


def test_an_event_that_was_rolled_back_sends_no_mail(subscribe):
    mails = []
    subscribe(
        "mails", lambda event, _: mails.append(event), to=[BellRang], using=outside_subscriber
    )
    with transaction.atomic():
        publish(BellRang(door="a"))
        transaction.set_rollback(True)
    ring("b1")

    drain()

    assert mails == [BellRang(door="b")]


def test_status_counts_what_is_pending_until_it_is_handled(api, subscribe):
    subscribe("notes", note, to=[BellRang])
    ring("a1", "b1")
    assert api.get("/status").json()["pending"] == 2
    assert queries.waiting_subjects("notes", ["a", "c"]).keys() == {"a"}

    drain()

    status = api.get("/status").json()
    assert (status["pending"], status["dead"], status["oldestPendingSeconds"]) == (0, 0, 0)
    assert queries.waiting_subjects("notes", ["a", "c"]) == {}


def test_a_thousand_events_take_as_many_statements_as_a_hundred(subscribe):
    subscribe("ears", lambda events: None, to=[BellRang])

    def statements(events):
        with CaptureQueriesContext(connection) as captured:
            commit(*(BellRang(door=str(door)) for door in range(events)))
            assert drain() == events
        return len(captured)

    assert statements(1000) == statements(100)


def test_events_that_are_published_together_wait_in_a_few_rows(subscribe):
    heard = []
    subscribe("ears", heard.extend, to=[BellRang], batch_size=70)
    ring(*(f"{door}{number}" for number in range(200) for door in "abcde"))
    assert Bundle.objects.count() <= 12
    assert Delivery.objects.count() == 1000

    assert drain() == 1000

    assert [each.ring for each in heard if each.door == "c"] == list(range(200))
    assert not Bundle.objects.exists()


@pytest.mark.parametrize(("published_here", "reads"), [(True, 0), (False, 1)])
def test_subscribers_share_one_read_of_an_event(subscribe, monkeypatch, published_here, reads):
    for name in ("one", "two", "three"):
        subscribe(name, note, to=[BellRang])
    ring("a1")
    if not published_here:
        monkeypatch.setattr(recent, "_newer", {})

    with CaptureQueriesContext(connection) as captured:
        drain()

    assert noted() == ["a1"] * 3
    assert sum("FROM events_storedevent" in each["sql"] for each in captured) == reads


def test_an_event_from_before_a_restore_is_not_taken_for_the_one_with_its_number(subscribe):
    subscribe("notes", note, to=[BellRang])
    ring("a1")
    event = StoredEvent.objects.get().envelope
    earlier = event.published_at - timedelta(seconds=1)
    recent.keep([msgspec.structs.replace(event, published_at=earlier, data=b'{"door": "z"}')])

    drain()

    assert noted() == ["a1"]


def test_a_subscriber_gets_the_same_envelope_as_is_stored(subscribe):
    got = []
    subscribe(OpenDoor, lambda command: None, using=handles)
    subscribe("out", lambda _, it: got.append(it), to=[OpenDoor, Reply], using=outside_subscriber)
    commit(OpenDoor(door="a"))

    drain()

    assert got == [row.envelope for row in StoredEvent.objects.order_by("pk")]


def test_a_command_is_answered_with_its_result(subscribe):
    subscribe(OpenDoor, lambda command: {"opened": command.door}, using=handles)
    commit(OpenDoor(door="a", reply_key="step 1"))

    drain()

    [reply] = published(Reply)
    assert (reply.reply_key, reply.result, reply.refused) == ("step 1", {"opened": "a"}, False)


def test_a_refused_command_leaves_nothing_but_its_reply(subscribe):
    class DoorIsLocked(Conflict):
        pass

    def refuse(command):
        note([BellRang(door="a")])
        raise DoorIsLocked("It is locked.")

    subscribe(OpenDoor, refuse, using=handles)
    commit(OpenDoor(door="a"))

    drain()

    [reply] = published(Reply)
    assert (reply.refusal, reply.detail) == ("door_is_locked", "It is locked.")
    assert noted() == []


def test_the_test_helper_raises_what_a_handler_raised(subscribe):
    subscribe("notes", Flaky("a1"), to=[BellRang])
    ring("a1")
    with pytest.raises(ValueError, match="cannot hear"):
        drain()


def test_a_cloud_event_is_new_once_per_source_and_id(db):
    def sight(*events):
        with transaction.atomic():
            return operations.first_sightings(events, now=timezone.now())

    assert sight(("a", "1"), ("b", "1"), ("a", "1")) == [True, True, False]
    assert sight(("a", "2"), ("a", "1")) == [True, False]


@pytest.mark.parametrize("others", [0, 100])
def test_the_subjects_that_wait_are_known_behind_a_short_queue_and_a_long_one(subscribe, others):
    subscribe("notes", note, to=[BellRang])
    ring("a1")
    drain()
    ring(*(f"z{number}" for number in range(others)), "b1")

    assert queries.waiting_subjects("notes", ["a", "b"]).keys() == {"b"}
