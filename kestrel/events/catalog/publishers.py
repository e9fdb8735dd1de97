"""Finding in the source who publishes each event."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path


def publishers_of(classes: Collection[str], packages: list[Path]) -> dict[str, list[str]]:
    """By class name: the files that make such an event, or have a saga's `Step` make it."""
    mentioned = re.compile("|".join(classes))
    found = defaultdict(list)
    for package in packages:
        for path in sorted(package.rglob("*.py")):
            source = path.read_text("utf-8")
            if mentioned.search(source):
                for name in set(_made_in(source)).intersection(classes):
                    found[name].append(path.relative_to(package.parent).as_posix())
    return found


def _made_in(source: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call):
            yield (called := _name(node.func))
            if called == "Step":
                yield from map(_name, [*node.args, *(each.value for each in node.keywords)])


def _name(node: ast.expr) -> str:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return ""
