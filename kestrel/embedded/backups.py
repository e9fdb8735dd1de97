"""Dumping the database to a file, and loading one into an empty database."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from django.db import connection
from psycopg.conninfo import make_conninfo

from kestrel.core.refusals import Conflict, Refusal
from kestrel.embedded.programs import find_programs

ADDRESS_PARTS = ["host", "port", "user", "dbname", "sslmode", "sslrootcert", "sslcert", "sslkey"]


class BackupFailed(Refusal):
    pass


class NotEmpty(Conflict):
    pass


class ThroughPooler(Conflict):
    pass


def dump(*, to: Path) -> None:
    """One consistent snapshot, while Kestrel runs. The file appears only once it is whole."""
    if not connection.introspection.table_names():
        raise BackupFailed("The database is empty. Check KESTREL_HOME or DATABASE_URL.")
    try:
        with TemporaryDirectory(dir=to.parent, prefix=".backup-") as folder:
            partial = Path(folder, "partial").absolute()
            partial.touch(mode=0o600)
            _run("pg_dump", "--format=custom", f"--file={partial}")
            partial.replace(to)
    except OSError as error:
        raise BackupFailed(f"Cannot write {to}: {error.strerror}.") from error


def load(*, source: Path) -> None:
    """All or nothing."""
    try:
        with source.open("rb", buffering=0) as file:
            if " django_migrations " not in _run("pg_restore", "--list", stdin=file):
                raise BackupFailed(f"{source} is not a backup of Kestrel.")
            if connection.introspection.table_names():
                raise NotEmpty(
                    "This database is in use, and a restore overwrites nothing. "
                    "Set KESTREL_HOME to a new folder, or DATABASE_URL to an empty database."
                )
            file.seek(0)
            options = ["--single-transaction", "--no-owner", "--no-privileges", "--no-comments"]
            _run("pg_restore", *options, stdin=file)
    except OSError as error:
        raise BackupFailed(f"Cannot read {source}: {error.strerror}.") from error
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")  # a dump holds no statistics for the planner


def _run(program: str, *arguments: str, stdin: IO[bytes] | None = None) -> str:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        [pid] = cursor.fetchone()
    info = connection.connection.info
    if pid != info.backend_pid:
        # These programs change their session, which a pooler would hand on to the next client.
        raise ThroughPooler("Point DATABASE_URL at PostgreSQL itself for this, not at PgBouncer.")
    programs = find_programs(info.server_version // 10_000, having=program)
    given = connection.get_connection_params()
    address = make_conninfo(**{key: given[key] for key in ADDRESS_PARTS if key in given})
    done = subprocess.run(
        [programs / program, "--no-password", f"--dbname={address}", *arguments],
        env={**os.environ, "PGPASSWORD": info.password},  # arguments are visible to all users
        stdin=stdin,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise BackupFailed(done.stderr.partition("\n")[0] or f"{program} was stopped.")
    return done.stdout
