import socket

from django.db import transaction

from kestrel.events import wakeups
from kestrel.events.bus import publish
from tests.events.sample import BellRang, note
from tests.support.metering import reading


def test_a_transaction_wakes_each_subscriber_once_and_only_after_its_commit(subscribe, monkeypatch):
    woken = []
    monkeypatch.setattr(wakeups, "send", lambda task, name: woken.append(name))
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
    assert "The broker is away" in serve.output
