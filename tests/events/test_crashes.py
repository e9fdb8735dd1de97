"""Workers that die, hang or dawdle, as real processes."""

import sys

import pytest

from kestrel.events import queries
from kestrel.events.models import Heartbeat, Subscription
from tests.events.sample import BellRang, DoorOpened, commit, lag, noted, ring
from tests.support.processes import ROOT


@pytest.fixture
def start(database_url, installation):
    def start(scenario, how, *, last_subscriber, partitions=1):
        installation.env |= {
            "DATABASE_URL": database_url,
            "DJANGO_SETTINGS_MODULE": "kestrel.settings",
            "KESTREL_BUS_PARTITIONS": str(partitions),
            "PYTHONPATH": str(ROOT),
        }
        module = "tests.events.troubled_worker"
        process = installation.start(sys.executable, "-m", module, scenario, how)
        process.wait_until(Subscription.objects.filter(name=last_subscriber).exists)
        process.wait_until(Heartbeat.objects.exists)
        return process

    return start


@pytest.mark.system
def test_an_event_that_kills_its_worker_is_the_only_dead_letter(start):
    workers = start("deadly", 1, last_subscriber="bystander")
    rings = [("a", 2), ("b", 1), ("a", 3), ("b", 2)]
    commit(DoorOpened(door="z"), *(BellRang(door=door, ring=number) for door, number in rings))

    workers.wait_until(lambda: lag().dead and lag().pending == 2)
    workers.wait_until(lambda: lag("bystander").dead or not lag("bystander").pending)

    assert noted() == ["b1", "b2"]
    assert [
        (row.lane.subscription.name, row.subject, row.error) for row in queries.failed_events()
    ] == [("notes", "a", "WorkerDied: The worker died or hung on this event.")]


@pytest.mark.system
def test_serve_restarts_itself_when_a_handler_hangs_and_sets_that_event_aside(start):
    serve = start("hanging", "serve", last_subscriber="notes")
    ring("a1", "b1", "a2", "b2", "a3")

    serve.wait_until(lambda: lag().dead and lag().pending == 2)

    assert noted() == ["a1", "b1", "b2"]
    assert queries.failed_events().get().event.envelope.open() == BellRang(door="a", ring=2)
    assert "notes hangs" in serve.output
    assert "time.sleep(3600)" in serve.output, "the log shows where"


@pytest.mark.system
def test_a_slow_subscriber_does_not_delay_another(start):
    workers = start("slow", 1, last_subscriber="notes", partitions=4)

    for number in range(1, 9):
        ring(*(f"{door}{number}" for door in "abcdefghijklmnop"))
        workers.wait_until(lambda: not lag().pending)

    assert (len(noted()), lag("slow").pending) == (128, 128)


@pytest.mark.system
def test_two_workers_keep_the_order_when_one_is_killed(start, installation):
    workers = start("killed_once", 2, last_subscriber="relay")
    ring("a1", "a2", "a3")

    workers.wait_until(lambda: not lag().pending and not lag("relay").pending)

    assert len(list(installation.folder.glob("killed in *"))) == 2
    assert noted() == ["a1", "a2", "a3"]
    calls = (installation.folder / "relayed").read_text().splitlines()
    assert len(calls) > 3, "what the killed worker had sent is sent again"
    assert [call.split()[1] for call in dict.fromkeys(calls)] == ["1", "2", "3"]
