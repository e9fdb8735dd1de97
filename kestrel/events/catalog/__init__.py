"""The events' contract with their readers: docs/schemas/ and their page, made from the code."""

import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from kestrel.core.refusals import Conflict
from kestrel.events.catalog.compatibility import breaks
from kestrel.events.catalog.examples import example_of
from kestrel.events.catalog.page import page
from kestrel.events.messages import EVENT_CLASSES, Event, decode

DIALECT = "https://json-schema.org/draft/2020-12/schema"
SOURCE = Path(__file__).parents[3]
PACKAGES = ("apps", "kestrel")


class BreaksReaders(Conflict):
    pass


def shipped_events() -> list[type[Event]]:
    kinds = (kind for _, kind in sorted(EVENT_CLASSES.items()))
    return [kind for kind in kinds if kind.__module__.partition(".")[0] in PACKAGES]


def stale_files(docs: Path, kinds: list[type[Event]]) -> dict[Path, str]:
    """What has to be written. Refuses a change that old or new readers could not follow."""
    if faults := list(_faults(docs / "schemas", kinds)):
        advice = "Raise its `schema_version`, write `upgrade`: docs/explanation/contributing.md."
        raise BreaksReaders("\n".join([*faults, advice]))
    wanted = {docs / "reference/events.md": page(kinds, [SOURCE / name for name in PACKAGES])}
    for kind in kinds:
        stem = docs / "schemas" / f"{kind.type_name}.v{kind.schema_version}"
        wanted[Path(f"{stem}.json")] = _text(_schema(kind))
        # An example stands for the events that are stored already, so it is never rewritten.
        if not (example := Path(f"{stem}.example.json")).exists():
            wanted[example] = _text(example_of(kind))
    return {p: text for p, text in wanted.items() if not p.exists() or p.read_text("utf-8") != text}


def _faults(folder: Path, kinds: list[type[Event]]) -> Iterator[str]:
    for kind in kinds:
        committed = folder / f"{kind.type_name}.v{kind.schema_version}.json"
        if committed.exists():
            for fault in breaks(json.loads(committed.read_bytes()), _schema(kind)):
                yield f"{kind.type_name}: {fault}."
    for example in sorted(folder.glob("*.example.json")):
        name, _, version = example.name.removesuffix(".example.json").rpartition(".v")
        try:
            decode(name, int(version), example.read_bytes())
        except Exception as error:
            yield f"{example.name} can no longer be read: {error!r}."


def _schema(kind: type[Event]) -> object:
    return json.loads(msgspec.json.encode({"$schema": DIALECT} | msgspec.json.schema(kind)))


def _text(document: object) -> str:
    return json.dumps(document, indent=2) + "\n"
