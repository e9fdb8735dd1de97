"""A full disk or a lost database is told as what it is, and passes without a restart."""

import re
import shutil
from itertools import count

import pytest

from kestrel.embedded.server import PrivateServer
from tests.support.budgets import MB, bearer, serve_capped
from tests.support.contracts import ean_of
from tests.support.postgres import url_of
from tests.support.processes import eventually

pytestmark = pytest.mark.system

numbers = count()


def upload_a_year(web):
    ean, values = ean_of(next(numbers)), [n * 7919 % 997 / 1000 for n in range(35_000)]
    return web.send(
        "POST", "/readings", {"ean": ean, "intervalStart": "2024-01-01T00:00Z", "kwh": values}
    )


def until_refused(web):
    """How many uploads were acknowledged, and the first that was not."""
    for acknowledged in range(500):
        if (answer := upload_a_year(web)).status != 200:
            return acknowledged, answer
    pytest.fail("The disk never filled.")


def assert_told_truthfully(answer, code):
    assert (answer.status, answer.headers["Content-Type"]) == (503, "application/problem+json")
    assert (answer.json()["code"], answer.headers["Retry-After"].isdecimal()) == (code, True)
    assert "/" not in answer.json()["detail"]


def health(web):
    answer = web.page("/healthz")
    return answer.status, answer.data.decode()


def gauge(web, name):
    text = web.page("/metrics", headers=bearer(web)).data.decode()
    return float(re.search(rf"^kestrel_{name} (.*)", text, re.MULTILINE)[1])


def assert_recovers(serve):
    eventually(lambda: upload_a_year(serve.web).status == 200)
    eventually(lambda: health(serve.web)[0] == 200)
    assert serve.popen.poll() is None


def test_a_full_disk_under_the_write_ahead_log(small_disk, installation):
    installation.token()  # makes the database
    log = installation.home / "postgres/data/pg_wal"
    written = log.rename(installation.folder / "written")
    disk = small_disk(400, at=log)
    shutil.copytree(written, log, dirs_exist_ok=True)
    for path in [log, *log.rglob("*")]:
        shutil.chown(path, written.owner())
    serve = serve_capped(installation)
    web = serve.web

    disk.fill(leave_mb=30)
    assert health(web) == (
        200,
        "ok\nThe disk of the write-ahead log is nearly full: 30 MB is free.\n",
    )
    assert (gauge(web, "disk_free_ratio") < 0.1, gauge(web, "disk_full")) == (True, 0)

    disk.fill()
    first = next(numbers) + 1
    acknowledged, answer = until_refused(web)
    for each in [answer, upload_a_year(web), upload_a_year(web)]:
        assert_told_truthfully(each, "disk_full")
    assert health(web)[1].startswith("disk full\n")

    disk.free()
    assert_recovers(serve)
    for number in range(first, first + acknowledged):
        export = f"/connections/{ean_of(number)}/export?from=2024-12-01&to=2024-12-02"
        assert web.send("GET", export).data.count(b"\n") == 97


def test_a_database_elsewhere_whose_tables_cannot_grow_and_which_then_goes(
    small_disk, installation
):
    disk = small_disk(400)
    database = PrivateServer(disk.path / "db", options=["fsync=off"])
    database.join()
    try:
        installation.env["DATABASE_URL"] = url_of(
            name="postgres", host=database.host, user="kestrel"
        )
        serve = serve_capped(installation, "--no-worker")
        web = serve.web

        disk.fill()
        assert_told_truthfully(until_refused(web)[1], "disk_full")
        assert health(web) == (503, "disk full\nA write has just failed on a full disk.\n")
        disk.free()
        assert_recovers(serve)

        disk.fill()
        until_refused(web)
        disk.free()
        database.leave()
        assert_told_truthfully(upload_a_year(web), "unavailable")
        assert_told_truthfully(web.page("/metrics", headers=bearer(web)), "unavailable")
        assert health(web)[1].startswith("no database\n")
        cookie = {"Cookie": f"sessionid={'a' * 32}", "Accept-Language": "nl"}
        for path, words in [("/admin/", "The database is away"), ("/", "even niet bereikbaar")]:
            page = web.page(path, headers=cookie)
            assert (page.status, page.headers["Retry-After"]) == (503, "5")
            assert words in page.data.decode()
        database.join()
        assert_recovers(serve)
    finally:
        database.leave()


@pytest.mark.parametrize("megabytes", [1, 20], ids=["in Django", "in the web server"])
def test_a_full_folder_for_temporary_files(small_disk, installation, database_url, megabytes):
    disk = small_disk(200)
    installation.env |= {"TMPDIR": str(disk.path), "DATABASE_URL": database_url}
    serve = serve_capped(installation, "--no-worker")
    web = serve.web
    file = b"interval_start,kwh\n2025-01-01 00:00,1\n" + (b" " * 1023 + b"\n") * (
        megabytes * MB // 1024
    )

    def send():
        return web.page(f"/api/v1/imports?ean={ean_of(1)}", "POST", body=file, headers=bearer(web))

    disk.fill()
    assert_told_truthfully(send(), "disk_full")
    assert health(web) == (503, "disk full\nThe disk of temporary files is full: 0 MB is free.\n")
    assert gauge(web, "disk_full") == 1

    disk.free()
    assert send().json()["accepted"] == 1
