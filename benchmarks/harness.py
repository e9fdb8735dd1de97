"""What every benchmark needs: a size, a fresh database, a running Kestrel and a way to report."""

import argparse
import os
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlencode, urlsplit
from uuid import uuid4

import environ
import psutil
import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import connection, connections

from kestrel.embedded.server import DATABASE, PORT, USER, PrivateServer

THIS_PYTHON = Path(sys.executable)


def arguments(description: str | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description or sys.modules["__main__"].__doc__)
    parser.add_argument("--scale", type=float, default=1, help="10 is ten times the usual size")
    return parser


def scale() -> float:
    """For a benchmark with no other option."""
    return float(arguments().parse_args().scale)


@contextmanager
def postgresql() -> Iterator[str]:
    """The URL of DATABASE_URL's server, or else of a new one, tuned as `kestrel serve` tunes it."""
    if url := os.environ.get("DATABASE_URL"):
        yield url
        return
    with TemporaryDirectory(prefix="kestrel-bench-") as folder:
        Path(folder).chmod(0o755)
        server = PrivateServer(Path(folder), major=settings.KESTREL_POSTGRES_VERSION)
        server.join()
        try:
            address = urlencode({"host": server.host, "port": PORT, "user": USER})
            yield f"postgres:///{DATABASE}?{address}"
        finally:
            server.leave()


@contextmanager
def empty_database() -> Iterator[str]:
    """Its URL. It is dropped afterwards."""
    name = f"bench_{uuid4().hex}"
    with postgresql() as server, psycopg.connect(server, autocommit=True) as admin:
        parts = urlsplit(server)
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield f"postgres://{parts.netloc}/{name}?{parts.query}"
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def database(*, migrated: bool = True) -> Iterator[str]:
    """Puts Django on a new, migrated database, and gives its URL."""
    with empty_database() as url:
        try:
            connection.close()
            _connect_to(url)
            if migrated:
                call_command("migrate", verbosity=0, skip_checks=True)
            connection.close()  # the next session gets the defaults that migrating stored
            yield url
        finally:
            connections.close_all()


def _connect_to(url: str) -> None:
    given = environ.Env.db_url_config(url)
    del given["ENGINE"]
    connection.settings_dict.update(given, PRIVATE_IN=None)


@dataclass(frozen=True)
class Kestrel:
    url: str
    token: str  # of scope admin
    process: psutil.Process

    def peak_mb(self) -> float:
        """The most memory that the process has held so far."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024


@contextmanager
def serving(
    url: str, *options: str, env: Mapping[str, str] | None = None, python: Path = THIS_PYTHON
) -> Iterator[Kestrel]:
    """`kestrel serve` on that database. With the Python of `peers.release()`, the release's."""
    command = [python, "-I", "-c", "from kestrel.cli import main; main()"]
    env = {**os.environ, **(env or {}), "DATABASE_URL": url}
    serve = [*command, "serve", "--port", "0", *options]
    with subprocess.Popen(serve, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            address = next((x for line in process.stdout for x in line.split() if "://" in x), "")
            if not address:
                sys.exit("kestrel serve did not start.")
            create = [*command, "token", "create", uuid4().hex, "--scope", "admin"]
            token = subprocess.check_output(create, env=env, text=True).strip()
            yield Kestrel(address, token, psutil.Process(process.pid))
        finally:
            process.send_signal(signal.SIGINT)


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_of(measure: Callable[[], float], runs: int = 3) -> float:
    return median(measure() for _ in range(runs))


def medians_in_turn(*measures: Callable[[], float], runs: int = 3) -> list[float]:
    """They take turns, so that a machine whose speed drifts treats them alike."""
    rounds = [[measure() for measure in measures] for _ in range(runs)]
    return [median(each) for each in zip(*rounds, strict=True)]


def own_peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def report(
    what: str,
    figure: float,
    unit: str,
    *,
    at_least: float | None = None,
    at_most: float | None = None,
) -> None:
    """Prints one figure, and how it compares with its target if it has one."""
    digits = 0 if abs(figure) >= 100 else 2
    line = f"  {what:<62} {figure:>12,.{digits}f} {unit:<11}"
    if at_least is not None:
        line += f" {'meets' if figure >= at_least else 'MISSES'} at least {at_least:,g}"
    if at_most is not None:
        line += f" {'meets' if figure <= at_most else 'MISSES'} at most {at_most:,g}"
    print(line.rstrip(), flush=True)
