"""The folder is read once, so what runs is what was checked at the start."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from django.conf import settings

from kestrel.core import limits
from kestrel.core.refusals import Refusal


@dataclass(frozen=True, eq=False)
class Folder:
    # By their path within it.
    files: dict[str, bytes] = field(default_factory=dict)
    # Why it could not be read.
    fault: str = ""

    def under(self, part: str) -> dict[str, bytes]:
        inside = (name for name in self.files if name.startswith(f"{part}/"))
        return {name.removeprefix(f"{part}/"): self.files[name] for name in inside}


def overrides() -> Folder:
    return _read(settings.KESTREL_OVERRIDES)


def text_of(content: bytes) -> str:
    """As any editor saves it, with a byte order mark or Windows' line ends."""
    return content.decode("utf-8-sig").replace("\r\n", "\n")


@cache
def _read(root: Path | None) -> Folder:
    if root is None:
        return Folder()
    try:
        paths = _paths(root)
        limits.OVERRIDE_BYTES.check(sum(path.stat().st_size for path in paths))
        return Folder({path.relative_to(root).as_posix(): path.read_bytes() for path in paths})
    except (OSError, Refusal) as error:
        return Folder(fault=str(error))


def _paths(folder: Path) -> list[Path]:
    """Without what Git, editors and Windows leave about."""
    return [
        path
        for entry in sorted(folder.iterdir())
        if not (entry.name.startswith(".") or entry.name.endswith(("~", "Thumbs.db")))
        for path in (_paths(entry) if entry.is_dir() else [entry])
    ]
