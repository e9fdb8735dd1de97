"""Programs written against a release keep working, and its data opens whole."""

import json
import re
from pathlib import Path

import msgspec
import pytest
from django.apps import apps

from kestrel.events.messages import decode
from tests.releases import interface

HERE = Path(__file__).parent
RELEASES = sorted(path.parent.name for path in HERE.glob("*/interface.jsonl"))

each_release = pytest.mark.parametrize("release", RELEASES)


def recorded(release, name):
    return [json.loads(line) for line in (HERE / release / name).read_text().splitlines()]


def breaks(then, now):
    """A new field may need things of its own, as nobody has sent it yet."""
    yield from (f"has lost {each}" for each in then["has"] if each not in now["has"])
    for each in set(now["needs"]) - set(then["needs"]):
        parent = re.sub(r"(\[\])?\.?[^.]*$", "", each)
        if parent in ("", "body", *then["has"]):
            yield f"now needs {each}"


def lost(stored, kept, path=""):
    """Decoding skips a key that it does not know, so a renamed one shows only as missing."""
    if isinstance(stored, dict) and isinstance(kept, dict):
        for key, value in stored.items():
            yield from lost(value, kept.get(key, ...), f"{path}.{key}")
    elif isinstance(stored, list) and isinstance(kept, list) and len(kept) >= len(stored):
        for value, same in zip(stored, kept, strict=False):
            yield from lost(value, same, f"{path}[]")
    elif stored != kept:
        yield path


@each_release
def test_routes_events_commands_settings_and_python_names_still_work(release):
    outside, broken = interface.outside(), []
    for name, then in recorded(release, "interface.jsonl"):
        try:
            now = interface.python_name(name) if re.match(r"[\w.]+:", name) else outside[name]
        except (ImportError, AttributeError, KeyError):
            broken.append(f"{name} is gone")
        else:
            broken += [f"{name} {what}" for what in breaks(then, now)]

    assert not broken, "\n".join(broken)


@each_release
def test_stored_json_is_read_without_losing_a_key(release):
    gone = []
    for what, stored in recorded(release, "stored.jsonl"):
        text = json.dumps(stored).encode()
        if what.startswith("event "):
            _, name, version = what.split()
            read = decode(name, int(version), text)
        else:
            model, _, column = what.rpartition(".")
            read = apps.get_model(model)._meta.get_field(column).decoder.decode(text)
        gone += lost(stored, json.loads(msgspec.json.encode(read)), what)

    assert gone == []


def test_the_checks_notice_a_renamed_key_a_lost_field_and_a_new_demand():
    then = interface.subject(["body.id", "body.name"], ["body.id"])
    now = interface.subject(["body.id", "body.tax.id"], ["body.id", "body.email", "body.tax.id"])

    assert list(lost({"billed": [{"start": 1}]}, {"billed": [{"from": 1}]})) == [".billed[].start"]
    assert list(breaks(then, now)) == ["has lost body.name", "now needs body.email"]


@each_release
def test_a_backup_of_the_demo_has_the_same_figures_after_the_upgrade(
    release, installation, reference
):
    installation.run("restore", reference / "releases" / f"{release}-demo.dump")
    installation.run("migrate")

    script = f"import runpy; runpy.run_path({str(HERE / 'figures.py')!r})"
    figures = installation.run("shell", "--no-imports", "-c", script).stdout

    assert json.loads(figures) == json.loads((HERE / release / "figures.json").read_text())
    installation.run("audit")
