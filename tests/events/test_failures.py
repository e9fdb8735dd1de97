from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from kestrel.events import queries
from kestrel.events.bus import Unavailable
from kestrel.events.models import Delivery, Skip
from tests.events.sample import (
    BellRang,
    Flaky,
    deliver,
    deliver_with_retries,
    events_command,
    lag,
    note,
    noted,
    ring,
)

pytestmark = pytest.mark.usefixtures("one_partition", "clock")


def test_a_bad_event_holds_only_its_own_subject_for_its_own_subscriber(subscribe):
    heard = []
    subscribe("notes", Flaky("a2"), to=[BellRang])
    subscribe("ears", heard.extend, to=[BellRang])
    ring("a1", "b1", "a2", "b2", "a3", "c1")
    deliver()
    ring("a4", "b3")
    deliver()

    assert noted() == ["a1", "b1", "b2", "c1", "b3"]
    assert len(heard) == 8
    assert (lag().pending, lag().parked, lag().dead) == (3, 1, 0)
    assert queries.waiting_subjects("notes", ["a", "b"])["a"].parked
    assert not Delivery.objects.exists(), "held events are out of the others' way"


def test_a_subject_goes_on_in_order_when_a_retry_succeeds(subscribe, clock):
    handler = Flaky("a1")
    subscribe("notes", handler, to=[BellRang])
    ring("a1", "a2")
    deliver()
    handler.bad.clear()
    ring("a3")
    assert deliver().handled == 0, "not before its backoff is over"

    deliver_with_retries(clock, rounds=2)

    assert noted() == ["a1", "a2", "a3"]
    assert (lag().pending, lag().parked) == (0, 0)


def test_waits_double_with_jitter_until_the_event_is_a_dead_letter(subscribe, clock, settings):
    settings.KESTREL_BUS_ATTEMPTS = 5
    subscribe("notes", Flaky("a1"), to=[BellRang])
    ring("a1")
    shares = set()
    for longest in (1, 2, 4, 8):
        deliver()
        failed = queries.failed_events().get()
        shares.add((failed.retry_at - failed.failed_at).total_seconds() / longest)
        clock.advance(timedelta(seconds=longest))
    deliver_with_retries(clock, rounds=3)

    assert len(shares) > 1
    assert all(0.5 <= share <= 1 for share in shares)
    dead = queries.failed_events().get()
    assert (dead.is_dead, dead.attempts, dead.error) == (True, 5, "ValueError: cannot hear door a")
    assert "sample.py" in dead.traceback


def test_a_deferred_foreign_key_fails_its_own_event_and_not_the_batch(subscribe):
    def dangle(events):
        note(events)
        if any(event.door == "b" for event in events):
            User.groups.through.objects.create(user_id=-1, group_id=-1)

    subscribe("notes", dangle, to=[BellRang])
    ring("a1", "b1", "c1")
    deliver()

    assert noted() == ["a1", "c1"]
    assert queries.failed_events().get().error.startswith("IntegrityError")


def test_a_broken_handler_backs_off_as_a_whole_and_parks_nobody(subscribe, clock):
    rings = [f"{door}{n}" for n in (1, 2) for door in "abcdef"]
    handler = Flaky(*rings)
    subscribe("notes", handler, to=[BellRang])
    ring(*rings)
    deliver_with_retries(clock)
    assert (lag().pending, lag().parked, lag().state) == (12, 0, "failing")

    handler.bad.clear()
    deliver()

    assert all(noted(door) == [f"{door}1", f"{door}2"] for door in "abcdef")
    assert (lag().pending, lag().state) == (0, "running")


def test_a_long_run_of_bad_events_does_not_hold_up_a_good_one(subscribe, clock):
    bad = [f"{door}1" for door in "abcdefghij"]
    subscribe("notes", Flaky(*bad), to=[BellRang])
    ring(*bad, "y1", "z1")

    deliver_with_retries(clock, rounds=2)

    assert sorted(noted()) == ["y1", "z1"]
    assert lag().parked == 10


def test_an_outage_uses_up_no_attempts(subscribe, clock):
    def away(events):
        raise Unavailable("The service is away.")

    subscribe("notes", away, to=[BellRang])
    ring("a1")
    deliver_with_retries(clock)

    assert (lag().pending, lag().parked) == (1, 0)
    assert lag().error == "Unavailable: The service is away."


@pytest.mark.parametrize(
    "trouble",
    [
        "DO $$ BEGIN RAISE deadlock_detected; END $$",
        "SELECT pg_terminate_backend(pg_backend_pid())",
    ],
)
def test_a_deadlock_or_a_lost_connection_blames_no_event(subscribe, settings, trouble):
    settings.KESTREL_BUS_ATTEMPTS = 1
    troubles = [trouble] * 2

    def handler(events):
        note(events)
        if troubles:
            connection.cursor().execute(troubles.pop())

    subscribe("notes", handler, to=[BellRang])
    ring("a1")

    assert deliver().errors == []
    assert noted() == ["a1"]


def test_a_query_that_never_ends_fails_its_event(subscribe):
    def handler(events):
        connection.cursor().execute("SELECT pg_sleep(60)")

    subscribe("notes", handler, to=[BellRang], timeout=timedelta(seconds=0.7))
    ring("a1")
    deliver()

    assert "statement timeout" in queries.failed_events().get().error


def test_an_error_that_quotes_unstorable_text_is_still_recorded(subscribe, caplog):
    # pytest-xdist cannot send a report whose captured log has a lone surrogate.
    caplog.set_level("CRITICAL", "kestrel.events")

    def handler(events):
        raise ValueError("bad \0 and \ud800")

    subscribe("notes", handler, to=[BellRang])
    ring("a1")
    deliver()

    assert queries.failed_events().get().error == r"ValueError: bad \0 and \ud800"


@pytest.fixture
def dead_letters(subscribe, settings):
    settings.KESTREL_BUS_ATTEMPTS = 1
    handler = Flaky("a1", "b1")
    subscribe("notes", handler, to=[BellRang])
    ring("a1", "a2", "b1", "b2")
    deliver()
    return handler


def test_the_command_lists_dead_letters_and_retries_them_by_error(dead_letters):
    assert "ValueError: cannot hear door b" in events_command("dead")
    dead_letters.bad.clear()

    events_command("retry", "--error", "door b")

    assert noted() == ["b1", "b2"]
    assert lag().dead == 1


def test_a_skip_keeps_its_reason_and_frees_the_events_behind_it(dead_letters):
    events_command("skip", "--subject", "a", "--reason", "A test ring")

    assert noted() == ["a2"]
    assert "A test ring" in events_command("trace", "a")
    assert '"door":"a"' in Skip.objects.get().cloud_event


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["retry"], "Say which"),
        (["retry", "--subject", "nobody"], "No failed event matches"),
        (["skip", "--all", "--reason", " "], "Give the reason"),
        (["pause", "nobody"], "no subscriber 'nobody'"),
        (["remove", "notes"], "part of the code"),
    ],
)
def test_the_command_says_what_is_wrong(dead_letters, arguments, message):
    with pytest.raises(CommandError, match=message):
        events_command(*arguments)
    assert lag().dead == 2


def test_staff_skip_a_group_and_retry_one_in_the_admin(dead_letters, staff):
    page = "/admin/events/parkedsubject/"
    a, b = queries.failed_events().order_by("subject")
    assert "Traceback (most recent" in staff.get(f"{page}{a.pk}/change/").text
    group = (
        f"{page}?error={a.error}&state=dead&lane__subscription__id__exact={a.lane.subscription_id}"
    )
    assert staff.get(group).context["cl"].result_count == 1

    selection = {"action": "skip_all", "select_across": 1, "_selected_action": a.pk}
    staff.post(group, selection | {"reason": "Noise", "_confirmed": 1})
    dead_letters.bad.clear()
    staff.post(f"{page}{b.pk}/do/retry/", {"_confirmed": 1})
    deliver()

    assert sorted(noted()) == ["a2", "b1", "b2"]
    assert (Skip.objects.get().reason, Skip.objects.get().skipped_by) == ("Noise", "superuser")
    assert "Noise" in staff.get("/admin/events/skip/").text


def test_a_paused_subscriber_keeps_its_events_for_later(subscribe, staff):
    subscribe("notes", note, to=[BellRang])
    page = f"/admin/events/subscription/{queries.subscription('notes').pk}"
    assert "Pause" in staff.get(f"{page}/change/").text
    staff.post(f"{page}/do/pause/", {"_confirmed": 1})
    ring("a1")
    deliver()
    assert noted() == []
    assert queries.status(now=timezone.now()).pending == 1

    events_command("resume", "notes")
    deliver()

    assert noted() == ["a1"]
