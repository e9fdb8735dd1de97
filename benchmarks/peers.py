"""What Kestrel is measured beside, each installed on first use in its own virtualenv."""

import subprocess
import sys
import venv
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

RELEASE = "a110cac"
CHELLOW = "chellow==1791897546.0.0"
CHECKOUT = Path(__file__).parents[1]


def release() -> Path:
    """The Python that has Kestrel's first release, from this repository's history."""

    def install(python: Path) -> None:
        with TemporaryDirectory() as folder:
            _run("git", "clone", "-q", "--no-checkout", CHECKOUT, folder)
            _run("git", "-C", folder, "checkout", "-q", RELEASE)
            _pip(python, "--no-deps", "-r", Path(folder, "requirements/run.txt"), folder)

    return _installed(RELEASE, install)


def chellow() -> Path:
    return _installed("chellow", lambda python: _pip(python, CHELLOW))


def _installed(name: str, install: Callable[[Path], None]) -> Path:
    home = Path(sys.prefix, "peers", name)
    python, done = home / "bin/python", home / ".installed"
    if not done.exists():
        venv.create(home, clear=True, with_pip=True)
        install(python)
        done.touch()
    return python


def _pip(python: Path, *words: str | Path) -> None:
    _run(python, "-m", "pip", "install", "-q", *words)


def _run(*words: str | Path) -> None:
    subprocess.run(words, check=True)
