"""Slow clients and long work hold no thread and no lock that a meter needs."""

import json
import socket
import time
from contextlib import ExitStack, closing, suppress
from itertools import count

import pytest
from django.db import transaction

from apps.metering.models import Point
from apps.metering.operations import lock_eans
from kestrel.core.sql import run
from tests.support.budgets import MB, bearer, begin, cost_to, serve_capped, status_on
from tests.support.contracts import ean_of
from tests.support.files import lines, ten_years_apart
from tests.support.metering import reading

pytestmark = pytest.mark.system

EXPORT = f"/api/v1/connections/{ean_of(900)}/export?from=2014-01-01&to=2026-01-01"
values = count()


def upload(web, number=901):
    web.post("/readings", reading("2025-10-06T02:15Z", next(values) / 1000, ean=ean_of(number)))


def store_eleven_years(web):
    years = {"ean": ean_of(900), "intervalStart": "2014-01-01T00:00Z", "kwh": [0.125] * 360_000}
    web.post("/readings", years)


def test_exports_that_nobody_reads_cost_little_and_hold_no_thread(serve):
    store_eleven_years(serve.web)

    with cost_to(serve) as unread, ExitStack() as clients:
        for _ in range(20):
            client = clients.enter_context(begin(serve.web, f"GET {EXPORT}", bearer(serve.web)))
            assert status_on(client) == 200
        upload(serve.web)
        assert serve.web.page("/admin/login/").status == 200
    with cost_to(serve) as read:
        export = serve.web.page(EXPORT, headers=bearer(serve.web)).data

    assert len(export) > 23 * MB
    assert export.count(b"\n") == 360_001
    assert read.seconds < 6
    assert unread.megabytes < 200


def test_uploads_go_on_beside_idle_sockets_and_bodies_that_never_come(serve):
    web, headers = serve.web, bearer(serve.web)

    with ExitStack() as clients:
        for _ in range(600):
            clients.enter_context(socket.create_connection(("127.0.0.1", web.port)))
        for size in [100, MB] * 20:
            clients.enter_context(
                begin(web, "POST /api/v1/readings", headers | {"Content-Length": size})
            )

        upload(web)


@pytest.fixture
def beside(db, installation, database_url):
    """A server on the test's own database, in which the test can lock meters."""
    installation.env["DATABASE_URL"] = database_url
    return serve_capped(installation, "--no-worker")


def send(web, path, body, headers=None):
    """A socket on which the answer will come."""
    headers = bearer(web) | {"Content-Length": len(body)} | (headers or {})
    client = begin(web, f"POST /api/v1{path}", headers)
    client.sendall(body)
    return client


def something_waits_for_the_test():
    return run("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")


@pytest.mark.parametrize(("query", "key"), [("?dryRun=true", {}), ("", {"Idempotency-Key": "K"})])
def test_no_meter_waits_for_the_whole_of_a_long_import(beside, query, key):
    """The import stands still at its last meter, and its first one uploads."""
    with ExitStack() as stack:
        with transaction.atomic():
            lock_eans({ean_of(1): "electricity"})
            importing = send(beside.web, f"/imports{query}", ten_years_apart(2), key)
            stack.enter_context(importing)
            beside.wait_until(something_waits_for_the_test)

            upload(beside.web, 0)

        assert status_on(importing) == 200


def test_meters_that_a_takeover_has_locked_keep_no_thread_from_the_others(beside):
    web, (abandoned, *eans) = beside.web, map(ean_of, range(21))
    upload(web, 1)  # one is known already, and the book brings the others

    def send_reading(ean, headers=None):
        body = json.dumps(reading("2025-10-07T02:15Z", 1, ean=ean)).encode()
        return send(web, "/readings", body, headers)

    with ExitStack() as stack:
        with transaction.atomic():
            lock_eans(dict.fromkeys([abandoned, *eans], "electricity"))
            send_reading(abandoned).close()
            clients = [
                stack.enter_context(send_reading(ean, {"Idempotency-Key": ean} if n % 2 else {}))
                for n, ean in enumerate(eans)
            ]
            upload(web)
            transaction.set_rollback(True)

        assert [status_on(client) for client in clients] == [200] * 20
    assert set(Point.objects.values_list("ean", flat=True)) == {*eans, ean_of(901)}
    assert "Traceback" not in beside.output


def test_stopping_waits_only_briefly_for_a_long_import(beside):
    file = lines("interval_start,kwh", "2025-01-01 00:00,1")

    with transaction.atomic():
        lock_eans({ean_of(1): "electricity"})
        with closing(send(beside.web, f"/imports?ean={ean_of(1)}", file)) as client:
            beside.wait_until(something_waits_for_the_test)

            assert beside.stop() == 0
            assert client.recv(100) == b""
    assert "Not waiting for a long request" in beside.output
    assert "Traceback" not in beside.output


def test_clients_that_do_next_to_nothing_are_shed(installation):
    installation.env["KESTREL_CLIENT_TIMEOUT_SECONDS"] = "2"
    serve = serve_capped(installation, "--no-worker")
    web = serve.web
    store_eleven_years(web)
    idle, dripping = (socket.create_connection(("127.0.0.1", web.port), 30) for _ in range(2))
    slow_body = begin(web, "POST /api/v1/readings", bearer(web) | {"Content-Length": 1000})
    not_reading = begin(web, f"GET {EXPORT}", bearer(web))

    with closing(idle), closing(dripping), closing(slow_body), closing(not_reading):
        slow_body.sendall(b"[")
        dripping.sendall(b"GET / HTTP/1.1\r\nA: ")
        assert drips_until_shed(dripping, b"a")
        assert drips_until_shed(not_reading, b"\n")
        assert status_on(slow_body) == 408
        assert idle.recv(1) == b""
    upload(web)
    assert "Traceback" not in serve.output


def drips_until_shed(client, drop):
    with suppress(ConnectionError):
        for _ in range(300):
            client.sendall(drop)
            time.sleep(0.1)
        return False
    return True
