from contextlib import closing

import pytest
from django.core.management import CommandError, call_command

from tests.embedded.test_serve import READING, USAGE
from tests.support.processes import Installation, eventually


@pytest.mark.system
def test_a_dump_restored_on_a_new_server_carries_on(installation, tmp_path_factory):
    old = installation.serve("--no-worker").web
    old.token = installation.token()
    old.post("/readings", READING)
    cursor = old.get("/events")["next"]
    dump = installation.folder / installation.run("backup").stdout.strip()
    assert dump.stat().st_mode & 0o077 == 0

    with closing(Installation(tmp_path_factory.mktemp("new"))) as elsewhere:
        elsewhere.run("restore", dump)
        new = elsewhere.serve().web
        new.token = old.token
        new.post("/readings", READING | {"intervalStart": "2025-10-06T02:30:00+02:00"})
        eventually(lambda: new.get("/status")["pending"] == 0)
        assert new.get(USAGE)["totals"]["import"] == "0.840"
        refused = new.send("GET", f"/events?after={cursor}")
        assert refused.status == 410
        assert "restore" in refused.json()["detail"]


def test_a_restore_overwrites_nothing(db, tmp_path):
    call_command("backup", tmp_path / "a.dump")
    with pytest.raises(CommandError, match="in use"):
        call_command("restore", tmp_path / "a.dump")


@pytest.mark.parametrize(
    ("command", "name", "cause"),
    [
        ("restore", "missing", "Cannot read .*: No such file"),
        ("restore", "notes.txt", "not appear to be a valid (tar )?archive"),
        ("backup", "missing/a.dump", "Cannot write .*: No such file"),
    ],
)
def test_a_wrong_file_is_named(db, tmp_path, command, name, cause):
    (tmp_path / "notes.txt").write_text("These are notes, and no backup.\n" * 100)
    with pytest.raises(CommandError, match=cause):
        call_command(command, tmp_path / name)
