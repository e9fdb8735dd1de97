"""Finding PostgreSQL's programs: the machine's own, or else conda-forge's."""

import os
import pwd
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import platformdirs

from kestrel.core.refusals import Refusal
from kestrel.embedded.home import turn_in

OLDEST = 15
DOWNLOADED = 18
USUAL_PLACES = [
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql@*/bin",
    "usr/local/opt/postgresql@*/bin",
]


class NoPostgres(Refusal):
    pass


def unprivileged(uid: int = 0) -> dict[str, Any]:
    """Arguments for `subprocess` that leave root behind, since PostgreSQL refuses to run as root.

    `uid` is who owns the data already. The working folder may be closed to that account.
    """
    if os.geteuid() != 0:
        return {"cwd": "/"}
    try:
        account = pwd.getpwuid(uid) if uid else pwd.getpwnam("postgres")
    except KeyError:
        account = pwd.getpwnam("nobody")
    return {"cwd": "/", "user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def find_programs(major: int | None, *, having: str = "initdb") -> Path:
    """The folder with the programs of that version, or of the newest on this machine."""
    if major and major < OLDEST:
        raise NoPostgres(f"Kestrel needs PostgreSQL {OLDEST} or later, not {major}.")
    installed = {version: at for version, at in _on_this_machine(having) if version >= OLDEST}
    wanted = major or max(installed, default=DOWNLOADED)
    return installed.get(wanted) or _from_conda_forge(wanted)


def _on_this_machine(program: str) -> Iterator[tuple[int, Path]]:
    folders = [folder for place in USUAL_PLACES for folder in Path("/").glob(place)]
    if on_path := shutil.which(program):
        folders.append(Path(on_path).resolve().parent)
    for folder in folders:
        try:
            answer = subprocess.check_output([folder / program, "-V"], **unprivileged())
        except (OSError, subprocess.CalledProcessError):
            continue  # only the client programs, or out of the account's reach
        yield int(re.findall(rb"\d+", answer)[0]), folder


def _from_conda_forge(major: int) -> Path:
    # Root's own cache is closed to the account that runs the server.
    shared = os.geteuid() == 0
    cache = (platformdirs.site_cache_path if shared else platformdirs.user_cache_path)("kestrel")
    prefix = cache / f"postgresql-{major}"
    complete = prefix / "complete"
    if not complete.exists():
        umask = os.umask(0o022)
        try:
            with turn_in(cache):
                if not complete.exists():
                    cache.chmod(0o755)
                    _install(major, prefix)
                    complete.touch()
        finally:
            os.umask(umask)
    return prefix / "bin"


def _install(major: int, prefix: Path) -> None:
    import asyncio

    import rattler

    async def download(downloads: Path) -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"postgresql {major}.*"],
            gateway=rattler.Gateway(cache_dir=downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)

    print(f"Installing PostgreSQL {major} from conda-forge into {prefix} ...", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        with TemporaryDirectory(dir=prefix.parent) as downloads:
            asyncio.run(download(Path(downloads)))
    except Exception as error:  # rattler's errors share no base class
        raise NoPostgres(
            f"Could not download PostgreSQL {major} ({str(error).splitlines()[0]}). "
            "Install it with your system's packages, or set DATABASE_URL."
        ) from error
