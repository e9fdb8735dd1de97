"""Slow clients and long work hold no thread and no lock that a meter needs."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import count

import pytest

from tests.support.budgets import MB, bearer, begin, cost_to, serve_capped, status_on
from tests.support.contracts import ean_of
from tests.support.files import ten_years_apart

pytestmark = pytest.mark.system

EXPORT = f"/api/v1/connections/{ean_of(900)}/export?from=2014-01-01&to=2026-01-01"
values = count()


def upload(web, number=901):
    """The seconds that it took."""
    reading = {
        "ean": ean_of(number),
        "intervalStart": "2025-10-06T02:15Z",
        "kwh": next(values) / 1000,
    }
    began = time.monotonic()
    web.post("/readings", reading)
    return time.monotonic() - began


def store_eleven_years(web):
    run = {"ean": ean_of(900), "intervalStart": "2014-01-01T00:00Z", "kwh": [0.125] * 360_000}
    web.post("/readings", run)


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


@pytest.mark.parametrize(("query", "key"), [("?dryRun=true", {}), ("", {"Idempotency-Key": "K"})])
def test_no_meter_waits_for_the_whole_of_a_long_import(serve, query, key):
    """Eight of the file's own meters upload too. If they waited, so would all the others."""
    web, headers = serve.web, bearer(serve.web) | key

    def send_file():
        began = time.monotonic()
        answer = web.page(
            f"/api/v1/imports{query}", "POST", body=ten_years_apart(12), headers=headers
        )
        assert answer.json()["accepted"] == 24
        return time.monotonic() - began

    def keep_uploading(number):
        waits = [upload(web, number)]
        while not importing.done():
            time.sleep(0.2)
            waits.append(upload(web, number))
        return max(waits)

    with ThreadPoolExecutor(10) as pool:
        importing = pool.submit(send_file)
        waits = list(pool.map(keep_uploading, [*range(8), 901]))

    assert max(waits) < max(importing.result() / 2, 2)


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
