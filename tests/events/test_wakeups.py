import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import transaction

from kestrel.events.bus import publish
from kestrel.events.delivery import wakeups
from tests.events.sample import BellRang, note
from tests.support.metering import reading


def test_a_transaction_wakes_each_subscriber_once_and_only_after_its_commit(subscribe, monkeypatch):
    woken = []
    monkeypatch.setattr(wakeups, "this_process", wakeups.Process(has_worker=True))
    monkeypatch.setattr(wakeups.app, "send_task", lambda task, names, **_: woken.extend(names))
    subscribe("notes", note, to=[BellRang])

    with transaction.atomic():
        for door in "abcdef":
            publish(BellRang(door=door))
        assert woken == []

    assert woken == ["notes"]


def test_an_upload_succeeds_while_the_broker_does_not_answer(database_url, installation, api):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        broker = f"amqp://127.0.0.1:{silent.getsockname()[1]}"
        installation.env |= {"DATABASE_URL": database_url, "CELERY_BROKER_URL": broker}
        serve = installation.serve("--no-worker")
        serve.web.token = api.token

        answer = serve.web.post("/readings", reading("2025-10-06T02:15:00+02:00", 0.42))

    assert answer["accepted"] == 1
    assert serve.web.get("/status")["pending"] > 0
    serve.wait_until(lambda: "The broker is away" in serve.output)


def test_a_worker_waits_until_the_upload_is_answered(monkeypatch):
    monkeypatch.setattr(wakeups, "LONGEST_WAIT_SECONDS", 600)
    uploads = wakeups.Uploads()
    with ThreadPoolExecutor() as pool:
        with uploads.under_way():
            worker = pool.submit(uploads.give_way)
            with pytest.raises(TimeoutError):
                worker.result(timeout=0.1)
        assert worker.result(timeout=60) is None


def test_uploads_that_never_stop_do_not_starve_it(monkeypatch):
    monkeypatch.setattr(wakeups, "LONGEST_WAIT_SECONDS", 0.05)
    uploads = wakeups.Uploads()
    with ThreadPoolExecutor() as pool, uploads.under_way():
        assert pool.submit(uploads.give_way).result(timeout=60) is None
