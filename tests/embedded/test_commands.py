"""The command line, as real processes in a new data folder."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from kestrel.embedded.home import is_locked
from tests.support.processes import free_port


@pytest.mark.system
def test_two_first_commands_at_once_share_one_new_database(installation):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda name: installation.run("token", "create", name), "ab"))
    assert all(re.fullmatch(r"kst_\S+\n", run.stdout) for run in runs)
    assert not is_locked(installation.home / "postgres")
    assert len(installation.run("token", "list").stdout.splitlines()) == 2


@pytest.mark.parametrize(
    ("arguments", "answer"),
    [("--help", "serve"), ("token --help", "revoke"), ("makemigrations --check", "No changes")],
)
def test_some_commands_need_no_database(installation, arguments, answer):
    assert answer in installation.run(*arguments.split()).stdout
    assert not installation.home.exists()


def test_a_taken_port_gets_one_line(installation):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        [line] = installation.run("serve", "--port", port, expect=1).stderr.splitlines()
    assert f"port {port}: Address already in use" in line


def test_an_unusable_folder_gets_one_line(installation):
    installation.home.write_text("a file")
    [line] = installation.run("serve", "--port", 0, expect=1).stderr.splitlines()
    assert f"{installation.home}: it is not a folder" in line


def test_a_database_that_is_away_gets_one_line(installation):
    installation.env["DATABASE_URL"] = f"postgres://kestrel@127.0.0.1:{free_port()}/kestrel"
    [line] = installation.run("token", "list", expect=1).stderr.splitlines()
    assert "Connection refused" in line


def test_an_https_address_gives_production_settings(installation):
    installation.env["KESTREL_URL"] = "https://energy.example.com"
    assert "identified no issues" in installation.run("check", "--deploy").stdout
