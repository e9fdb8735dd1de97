"""The committed schemas and examples, and what they let a developer change."""

import json
from datetime import date
from shutil import copytree
from typing import Literal

import msgspec
import pytest
from django.core.management import CommandError
from jsonschema import Draft202012Validator

from kestrel.events import catalog
from kestrel.events.bus import Event
from kestrel.events.catalog.publishers import publishers_of
from kestrel.events.messages import EVENT_CLASSES
from tests.events.sample import events_command
from tests.support.metering import reading
from tests.support.processes import ROOT

DOCS = ROOT / "docs"


def validator(type_name, version):
    schema = json.loads((DOCS / "schemas" / f"{type_name}.v{version}.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_docs_match_the_code_and_every_stored_example_can_be_read():
    assert events_command("schemas", "--check", "--docs", DOCS) == ""


def test_every_event_has_a_publisher_and_every_command_a_handler():
    page = (DOCS / "reference/events.md").read_text()

    assert "| Published by |  |" not in page
    for section in page.split("\n## ")[1:]:
        assert not (section.startswith("`command.") and "none in Kestrel" in section), section


def test_to_match_on_an_event_or_write_about_it_is_not_to_publish_it(tmp_path):
    sources = {
        "makes.py": "publish(events.BellRang(door='a'))",
        "saga.py": "Step('ring', do=BellRang)",
        "matches.py": "match event:\n    case BellRang(): pass",
        "mentions.py": "'publish(BellRang())'\nsubscriber('ears', to=[BellRang])",
    }
    for name, source in sources.items():
        (tmp_path / name).write_text(source)

    found = publishers_of(["BellRang"], [tmp_path])

    assert found == {"BellRang": [f"{tmp_path.name}/makes.py", f"{tmp_path.name}/saga.py"]}


def test_every_example_fits_its_schema():
    examples = list(DOCS.glob("schemas/*.example.json"))

    assert len(examples) >= len(catalog.shipped_events())
    for example in examples:
        name, _, version = example.name.removesuffix(".example.json").rpartition(".v")
        validator(name, version).validate(json.loads(example.read_text()))


def test_what_goes_out_fits_the_schema_that_it_names(api):
    api.post("/readings", reading("2026-10-06T02:15:00+02:00", [0.42, None, 0.1]), expect=200)

    [event] = api.get("/events").json()["items"]

    name = event["type"].removeprefix("com.example.kestrel.")
    validator(name, event["schemaversion"]).validate(event["data"])


def test_a_page_that_is_out_of_date_fails_the_check_until_it_is_written_again(tmp_path):
    docs = copytree(DOCS, tmp_path / "docs")
    page = docs / "reference/events.md"
    page.write_text(page.read_text().replace("`portal.", "`gone."))

    with pytest.raises(CommandError, match=r"Out of date: \S+events\.md$"):
        events_command("schemas", "--check", "--docs", docs)
    events_command("schemas", "--docs", docs)

    assert page.read_text() == (DOCS / "reference/events.md").read_text()


class Place(msgspec.Struct):
    shelf: int


class Spot(msgspec.Struct):
    shelf: int


class NamedPlace(msgspec.Struct):
    shelf: str


FIELDS = {"title": str, "size": Literal["large", "small"], "places": list[Place], "on": date | None}


@pytest.fixture
def release(tmp_path):
    """Gives an event these fields, and writes the catalog."""

    def release(fields, **members):
        EVENT_CLASSES.pop("parcel.sent", None)
        annotations = {name: kind for name, kind in fields.items() if kind}
        kind = type(Event)("ParcelSent", (Event,), {"__annotations__": annotations, **members})
        for path, text in catalog.stale_files(tmp_path, [kind]).items():
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        return {path.name: path.read_text() for path in tmp_path.glob("schemas/*")}

    release(FIELDS)
    yield release
    EVENT_CLASSES.pop("parcel.sent", None)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"grams": int}, "data.grams is required"),
        ({"title": None}, "data.title is gone"),
        ({"title": int}, "data.title changed"),
        ({"title": str | None}, "data.title changed"),
        ({"on": date}, "data.on changed"),
        ({"size": Literal["large", "medium", "small"]}, "data.size changed"),
        ({"places": list[NamedPlace]}, "data.places.shelf changed"),
    ],
)
def test_a_change_that_breaks_old_or_new_readers_is_refused(release, change, fault):
    with pytest.raises(catalog.BreaksReaders, match=fault):
        release(FIELDS | change)


def test_a_field_with_a_default_may_be_added_and_a_nested_class_renamed(release):
    files = release(FIELDS | {"grams": int, "places": list[Spot]}, grams=0)

    assert "grams" in files["parcel.sent.v1.json"]
    assert "grams" not in files["parcel.sent.v1.example.json"], "it stands for stored events"


def test_a_new_version_must_be_able_to_read_the_old_one(release):
    fields = FIELDS | {"grams": int}
    with pytest.raises(catalog.BreaksReaders, match=r"v1\.example\.json can no longer be read"):
        release(fields, schema_version=2)

    files = release(fields, schema_version=2, upgrade=lambda data, version: data | {"grams": 0})

    assert sorted(files) == [f"parcel.sent.v{n}{x}.json" for n in (1, 2) for x in (".example", "")]


def test_an_event_cannot_be_dropped_while_its_example_is_kept(release, tmp_path):
    del EVENT_CLASSES["parcel.sent"]

    with pytest.raises(catalog.BreaksReaders, match="can no longer be read"):
        catalog.stale_files(tmp_path, [])
