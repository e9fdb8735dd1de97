"""The data folder: making it, taking turns in it, and its secret key."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from kestrel.core.refusals import Refusal


class UnusableFolder(Refusal):
    pass


def chosen_home() -> Path:
    chosen = os.environ.get("KESTREL_HOME") or platformdirs.user_data_dir("kestrel")
    return Path(chosen).expanduser().absolute()


@contextmanager
def turn_in(folder: Path) -> Iterator[None]:
    """Makes the folder if need be, and waits until no other process or thread is changing it."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(folder):
            yield
    except OSError as error:
        cause = "it is not a folder" if folder.is_file() else error.strerror
        raise UnusableFolder(f"Cannot use the folder {folder}: {cause}.") from error


@contextmanager
def locked(path: Path, how: int = fcntl.LOCK_EX) -> Iterator[int]:
    """The kernel drops the lock once every holder of the descriptor is gone, even by `kill -9`."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield descriptor
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        with locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB):
            return False
    except BlockingIOError:
        return True


def secret_key(home: Path) -> str:
    """Made on first use."""
    file = home / "secret-key"
    with turn_in(home):
        if not file.exists() or not file.read_text().strip():
            file.touch(mode=0o600)
            file.write_text(secrets.token_urlsafe(50))
        return file.read_text().strip()
