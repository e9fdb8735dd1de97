"""Prints docs/reference/settings.md, from the files beside this one. `make reference` runs it.

A file's docstring gives a heading and an introduction. A setting is a call such as
`env.int("NAME", default=LITERAL)`, and its meaning is the comment right above it.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from os.path import relpath
from pathlib import Path

FOLDER = Path(__file__).parent
ROOT = FOLDER.parents[1]
FIRST = ["home", "site", "security", "mail"]

INTRODUCTION = """\
# Settings

Settings are environment variables, and are read at the start. All are optional. Give every
process of an installation the same ones. A switch takes `true` or `false`.

`make reference` writes this page from `kestrel/settings`.
"""


@dataclass(frozen=True)
class Setting:
    name: str
    default: object
    meaning: str


# These are needed before Django's settings are, or by Python itself.
READ_ELSEWHERE = {
    "home": [
        Setting(
            "KESTREL_HOME",
            "~/.local/share/kestrel",
            "The folder for the private database and the secret key. It is made when first needed.",
        ),
        Setting("KESTREL_DEMO_HOME", "$KESTREL_HOME/demo", "The demo's own data folder."),
        Setting("TMPDIR", "/tmp", "Where large uploads wait while they are read."),
    ]
}


def page() -> str:
    others = sorted(path for path in FOLDER.glob("*.py") if path.stem not in FIRST)
    files = [*(FOLDER / f"{name}.py" for name in FIRST), *others]
    return "\n".join([INTRODUCTION, *filter(None, map(_section, files))])


def settings_in(file: Path) -> Iterator[Setting]:
    source = file.read_text("utf-8")
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: call.lineno):
        match call:
            case ast.Call(ast.Attribute(ast.Name("env")), [ast.Constant(str(name))], keywords):
                above = [line.strip() for line in source.splitlines()[: call.lineno - 1]]
                comment = [*takewhile(lambda line: line.startswith("# "), reversed(above))]
                if not comment or [each.arg for each in keywords] != ["default"]:
                    raise ValueError(f"{name} needs a comment right above it, and a `default=`.")
                meaning = " ".join(line.removeprefix("# ") for line in reversed(comment))
                yield Setting(name, ast.literal_eval(keywords[0].value), meaning)


def _section(file: Path) -> str:
    settings = [*READ_ELSEWHERE.get(file.stem, []), *settings_in(file)]
    if not settings:
        return ""
    heading, _, text = (ast.get_docstring(ast.parse(file.read_text("utf-8"))) or "").partition(".")
    rows = [f"| `{each.name}` | {_shown(each.default)} | {each.meaning} |" for each in settings]
    table = "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *rows])
    parts = filter(None, [f"## {heading}", text.strip(), table])
    return re.sub(r"docs/[\w/-]+\.md", _link, "\n\n".join(parts)) + "\n"


def _shown(default: object) -> str:
    if default in ("", None):
        return "none"
    return f"`{str(default).lower() if isinstance(default, bool) else default}`"


def _link(path: re.Match[str]) -> str:
    title = (ROOT / path[0]).read_text("utf-8").partition("\n")[0].removeprefix("# ")
    return f"[{title}]({relpath(path[0], 'docs/reference')})"


if __name__ == "__main__":
    print(page(), end="")
