"""`kestrel serve`, as a real process with its private PostgreSQL."""

import os
import signal

import pytest

from kestrel.embedded.home import is_locked
from kestrel.embedded.server import PrivateServer
from tests.support.processes import eventually, listens

EAN = "871687400000000017"
READING = {"ean": EAN, "intervalStart": "2025-10-06T02:15:00+02:00", "kwh": 0.42}
USAGE = f"/connections/{EAN}/usage?from=2025-10-06&to=2025-10-07"


@pytest.mark.system
def test_the_portal_waits_for_the_worker_and_catches_up_even_after_kill_9(installation):
    first = installation.serve("--no-worker")
    first.web.token = installation.token()
    assert first.web.post("/readings", READING)["accepted"] == 1
    assert first.web.get(USAGE)["usageUpTo"] is None
    assert first.web.get("/status")["pending"] > 0
    first.kill()

    second = installation.serve()
    second.web.token = first.web.token
    eventually(lambda: second.web.get("/status")["pending"] == 0)
    usage = second.web.get(USAGE)
    assert usage["usageUpTo"] == "2025-10-06T02:30:00+02:00"
    assert usage["totals"]["import"] == "0.420"

    assert second.stop(signal.SIGINT) == 0
    assert not is_locked(installation.home / "postgres")


@pytest.mark.system
def test_it_is_safe_by_default_and_outlives_its_database(installation):
    serve = installation.serve()
    web = serve.web
    assert "createsuperuser" in serve.wait_until(lambda: serve.output.partition("Ctrl-C")[2])
    assert web.page("/static/admin/css/base.css").status == 200
    assert b"DEBUG" not in web.page("/no-such-page").data
    assert web.page("/admin/login/", headers={"Host": "other.example"}).status == 400
    assert not listens(web.port, host="127.0.0.2")

    web.token = installation.token()
    os.kill(PrivateServer(installation.home).pid, signal.SIGKILL)
    eventually(lambda: web.send("POST", "/readings", READING).status == 200)
    eventually(lambda: web.send("GET", USAGE).json().get("usageUpTo"))

    assert serve.stop(signal.SIGTERM) == 0
    assert not is_locked(installation.home / "postgres")
