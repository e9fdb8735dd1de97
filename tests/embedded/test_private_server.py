"""The private PostgreSQL, without Django on top."""

import os
import shutil
import signal
import subprocess

import psycopg
import pytest

from kestrel.embedded.home import UnusableFolder, is_locked, secret_key
from kestrel.embedded.programs import NoPostgres
from kestrel.embedded.server import DATABASE, PORT, USER, PrivateServer, ServerFailed
from tests.support.processes import eventually


def ask(server, statement):
    address = {"host": server.host, "port": PORT, "user": USER, "dbname": DATABASE}
    with psycopg.connect(**address) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Closed to all but its owner, with spaces and a comma, and too long for a socket."""
    return tmp_path_factory.mktemp("closed") / "Zoë's data, {old}" / ("deep " * 25).strip()


@pytest.fixture
def server(home):
    server = PrivateServer(home)
    server.join()
    yield server
    server.leave()


def test_it_is_durable_and_off_the_network(server):
    assert ask(server, "SHOW fsync") == ask(server, "SHOW synchronous_commit") == "on"
    assert ask(server, "SHOW listen_addresses") == ""


def test_it_compresses_its_log_where_it_was_built_to(server):
    methods = ask(server, "SELECT enumvals FROM pg_settings WHERE name = 'wal_compression'")

    assert ask(server, "SHOW wal_compression") == ("lz4" if "lz4" in methods else "off")


def test_it_opens_no_folder_to_other_users(server):
    for folder in [server.folder, server.home, server.home.parents[1]]:
        assert folder.stat().st_mode & 0o077 == 0


def test_searches_can_ignore_the_case_of_any_letter(server):
    assert ask(server, "SELECT upper('zoë')") == "ZOË"


def test_the_last_one_out_stops_it(server):
    other = PrivateServer(server.home)
    other.join()
    server.leave()
    assert ask(other, "SELECT 1") == 1
    other.leave()
    assert not is_locked(server.folder)


def test_it_comes_back_after_a_crash_with_all_that_was_committed(server):
    ask(server, "CREATE TABLE kept AS SELECT 42")
    os.kill(server.pid, signal.SIGKILL)
    eventually(lambda: not is_locked(server.folder))
    server.join()
    assert ask(server, "TABLE kept") == 42


def test_another_program_with_the_old_process_id_is_neither_in_the_way_nor_harmed(server):
    server.leave()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (server.data / "postmaster.pid").write_text(f"{bystander.pid}\n")
        server.leave()
        server.join()
        assert ask(server, "SELECT 1") == 1
        assert bystander.poll() is None


def test_a_copied_folder_works_where_it_is_put(server, tmp_path):
    ask(server, "CREATE TABLE copied AS SELECT 7")
    server.leave()
    copy = PrivateServer(shutil.copytree(server.home, tmp_path / "copy"))
    copy.join()
    try:
        assert ask(copy, "TABLE copied") == 7
    finally:
        copy.leave()


def test_a_server_that_does_not_start_says_why(server):
    server.leave()
    broken = PrivateServer(server.home, options=["work_mem=lots"])
    with pytest.raises(ServerFailed, match='invalid value for parameter "work_mem"'):
        broken.join()
    broken.leave()


def test_too_old_a_version_is_refused(tmp_path):
    server = PrivateServer(tmp_path, major=14)
    with pytest.raises(NoPostgres, match="15 or later"):
        server.join()
    server.leave()


def test_each_folder_has_its_own_lasting_secret_key(tmp_path):
    key = secret_key(tmp_path / "one")
    assert len(key) >= 50
    assert secret_key(tmp_path / "one") == key != secret_key(tmp_path / "two")
    assert (tmp_path / "one" / "secret-key").stat().st_mode & 0o077 == 0


def test_a_file_is_no_data_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UnusableFolder, match="not a folder"):
        secret_key(tmp_path / "file")
