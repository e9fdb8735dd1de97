"""docs/reference/events.md."""

import inspect
from pathlib import Path

import msgspec

from kestrel.events.catalog.publishers import publishers_of
from kestrel.events.messages import TYPE_PREFIX, Command, Event
from kestrel.events.subscribing import SUBSCRIBERS

INTRODUCTION = f"""\
# Events

`kestrel events schemas` writes this page from the code. In the feed, in webhooks and in relays a
type has `{TYPE_PREFIX}` before it. [The bus](bus.md) tells how events are delivered, and
[Connecting to the events](connecting.md) how to receive them.
"""


def page(kinds: list[type[Event]], packages: list[Path]) -> str:
    publishers = publishers_of([kind.__name__ for kind in kinds], packages)
    events_first = sorted(kinds, key=lambda kind: issubclass(kind, Command))
    sections = [_section(kind, publishers.get(kind.__name__, [])) for kind in events_first]
    return "\n".join([INTRODUCTION, *sections])


def _section(kind: type[Event], paths: list[str]) -> str:
    publishers = [f"`{path}`" for path in paths]
    subscribers = [f"`{s.name}`" for s in SUBSCRIBERS.values() if kind.type_name in s.types]
    fields = [f"`{field.encode_name}`" for field in msgspec.structs.fields(kind)]
    stem = f"../schemas/{kind.type_name}.v{kind.schema_version}"
    return f"""\
## `{kind.type_name}`

{inspect.cleandoc(kind.__doc__ or "")}

| | |
|---|---|
| Class | `{kind.__module__}.{kind.__name__}` |
| Published by | {", ".join(publishers)} |
| Subscribers | {", ".join(sorted(subscribers)) or "none in Kestrel itself"} |
| Data | {", ".join(fields)} |
| Version | {kind.schema_version}: [schema]({stem}.json), [example]({stem}.example.json) |
"""
