"""During a deploy old code reads new events and new code reads old ones.

So within a version, the only safe change is a new field with a default.
"""

from collections.abc import Iterator
from typing import Any

WORDING = {"title", "description", "examples", "$defs", "$schema"}


def breaks(old: Any, new: Any) -> list[str]:
    return list(_compare(_inlined(old, old), _inlined(new, new), "data"))


def _inlined(node: Any, root: Any) -> Any:
    """With references filled in, so that renaming a nested class changes nothing."""
    if isinstance(node, list):
        return [_inlined(each, root) for each in node]
    if not isinstance(node, dict):
        return node
    target = root["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
    return {
        key: {name: _inlined(field, root) for name, field in value.items()}
        if key == "properties"
        else _inlined(value, root)
        for key, value in (target | node).items()
        if key != "$ref" and key not in WORDING
    }


def _compare(old: Any, new: Any, path: str) -> Iterator[str]:
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for before, after in zip(old, new, strict=True):
            yield from _compare(before, after, path)
    elif isinstance(old, dict) and isinstance(new, dict):
        yield from _compare_fields(old, new, path)
        for key in sorted((old.keys() | new.keys()) - {"properties", "required"}):
            yield from _compare(old.get(key), new.get(key), path)
    elif old != new:
        yield f"{path} changed from {old!r} to {new!r}"


def _compare_fields(old: dict[str, Any], new: dict[str, Any], path: str) -> Iterator[str]:
    for name in sorted(set(new.get("required", [])) - set(old.get("required", []))):
        yield f"{path}.{name} is required, but stored events do not have it"
    for name, field in old.get("properties", {}).items():
        if name not in new.get("properties", {}):
            yield f"{path}.{name} is gone, but old readers expect it"
        else:
            yield from _compare(field, new["properties"][name], f"{path}.{name}")
