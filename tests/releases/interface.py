"""What programs can rely on, in a form that two versions of Kestrel can be compared by.

Each subject (a route, an event, a command, a Python name) `has` things, which must stay, and
`needs` things of its caller, to which none may be added.
"""

import inspect
import re
from importlib import import_module
from pathlib import Path

import msgspec
from django.core.management import get_commands, load_command_class
from django.test import Client

import kestrel
from kestrel.events.bus import Event
from kestrel.events.sagas.definitions import PROCESSES

ROOT = Path(kestrel.__file__).parents[1]
PUBLIC = {"queries", "operations", "events", "models", "schemas"}
OURS = ("apps.", "kestrel.")


def subject(has=(), needs=()):
    return {"has": sorted(set(has)), "needs": sorted(set(needs))}


def fields(schema, document, path, seen=()):
    """Each field's path with its types and choices, and whether it is required."""
    if reference := schema.get("$ref"):
        if reference not in seen:
            target = document
            for key in reference.split("/")[1:]:
                target = target[key]
            yield from fields(target, document, path, (*seen, reference))
        return
    for choice in [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())]:
        yield from fields(choice, document, path, seen)
    if "type" in schema:
        yield f"{path}: {schema['type']}", False
    for value in schema.get("enum", ()):
        yield f"{path} = {value}", False
    if isinstance(schema.get("items"), dict):
        yield from fields(schema["items"], document, f"{path}[]", seen)
    for name, field in schema.get("properties", {}).items():
        yield f"{path}.{name}", name in schema.get("required", ())
        yield from fields(field, document, f"{path}.{name}", seen)


def routes():
    document = Client().get("/api/v1/openapi.json").json()
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            taken, given = [], []
            for each in route.get("parameters", ()):
                taken += [(f"?{each['name']}", each.get("required"))]
                taken += fields(each["schema"], document, f"?{each['name']}")
            for content in route.get("requestBody", {}).get("content", {}).values():
                taken += fields(content.get("schema", {}), document, "body")
            for status, response in route["responses"].items():
                given += [(status, False)]
                for content in response.get("content", {}).values():
                    given += fields(content.get("schema", {}), document, status)
            has = [name for name, _ in taken + given]
            yield f"{method.upper()} {path}", subject(has, [x for x, needed in taken if needed])


def events():
    found = Event.__subclasses__()
    for kind in found:
        found += kind.__subclasses__()
        if "type_name" in vars(kind) and kind.__module__.startswith(OURS):
            schema = msgspec.json.schema(kind)
            yield f"event {kind.type_name}", subject(x for x, _ in fields(schema, schema, "data"))


def sagas():
    """A stored saga knows only its position, so each step has to keep its place."""
    for name, process in PROCESSES.items():
        steps = [(step.do.type_name, step.undo and step.undo.type_name) for step in process.steps]
        yield f"saga {name}", subject(f"{at}: {do}, {undo}" for at, (do, undo) in enumerate(steps))


def commands():
    def arguments(name, parser):
        has, needs = [], []
        for action in parser._actions:
            names = action.option_strings or [action.dest]
            has += [*names, *(f"{names[0]} = {choice}" for choice in action.choices or ())]
            needs += names[:1] if action.required and action.nargs != "*" else []
            if isinstance(action.choices, dict):
                for word, subparser in action.choices.items():
                    yield from arguments(f"{name} {word}", subparser)
        yield name, subject(has, needs)

    for name, app in get_commands().items():
        if app.startswith(OURS):
            parser = load_command_class(app, name).create_parser("kestrel", name)
            yield from arguments(f"kestrel {name}", parser)


def settings():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("kestrel/**/*.py"))
    names = re.findall(r'"(KESTREL_[A-Z_]+|DATABASE_URL|CELERY_[A-Z_]+)"', source)
    yield "settings", subject(names)


def public_names():
    """All that a public module offers, and the functions and classes of the files inside it."""
    for path in sorted([*ROOT.glob("apps/**/*.py"), *ROOT.glob("kestrel/**/*.py")]):
        parts = path.relative_to(ROOT).with_suffix("").parts
        parts = parts[:-1] if parts[-1] == "__init__" else parts
        name = ".".join(parts)
        inside = set(parts[2:]) if "commands" not in parts else set()
        if name == "kestrel.settings.events" or not (
            PUBLIC & inside or name.endswith("events.bus")
        ):
            continue
        module, source = import_module(name), path.read_text("utf-8")
        names = getattr(module, "__all__", None) or re.findall(r"(?m)^(?:def|class) (\w+)", source)
        if parts[-1] in PUBLIC:
            names = [*names, *re.findall(r"(?m)^(\w+)(?::.*)? = ", source)]
        yield from (f"{name}:{each}" for each in names if not each.startswith("_"))


def python_name(name):
    module, _, attribute = name.partition(":")
    thing = getattr(import_module(module), attribute)
    if not getattr(thing, "__module__", "").startswith(OURS):
        return subject()
    has, needs = [], []
    if inspect.isclass(thing):
        for base in thing.__mro__:
            if base.__module__.startswith(OURS):
                members = [*vars(base), *vars(base).get("__annotations__", ())]
                has += [f".{each}" for each in members if not each.startswith("_")]
                has += [f"is a {base.__name__}"] if issubclass(thing, Exception) else []
    if inspect.isfunction(thing) or inspect.isfunction(getattr(thing, "__init__", None)):
        for place, each in enumerate(inspect.signature(thing).parameters.values()):
            has += [each.name if each.kind is each.KEYWORD_ONLY else f"{each.name} at {place}"]
            if each.default is each.empty and each.kind not in (
                each.VAR_POSITIONAL,
                each.VAR_KEYWORD,
            ):
                needs += [each.name]
    return subject(has, needs)


def outside():
    return dict([*routes(), *events(), *sagas(), *commands(), *settings()])
