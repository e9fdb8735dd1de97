"""The private PostgreSQL of a data folder: the first process in starts it, the last out stops it.

Two file locks tell the truth, also after `kill -9`. Every process that uses the server shares
the lock on `postgres.users`, and every process of the server inherits the lock on `postgres/`.
"""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread

from psycopg import pq
from psycopg.conninfo import make_conninfo

from kestrel.core.refusals import Refusal
from kestrel.embedded.home import is_locked, locked, turn_in
from kestrel.embedded.programs import find_programs, unprivileged

USER = "kestrel"
DATABASE = "postgres"
PORT = 5432
SOCKET = f".s.PGSQL.{PORT}"
LONGEST_SOCKET_PATH = 107
PATIENCE_SECONDS = 600  # recovery after a crash replays the write-ahead log first
HAS_PROC = Path("/proc/self/fd").is_dir()

# Written to a new server's postgresql.conf, where they can be changed.
TUNING = """
shared_buffers = 512MB
work_mem = 16MB
maintenance_work_mem = 256MB
max_wal_size = 4GB
checkpoint_timeout = 15min
random_page_cost = 1.1
autovacuum_naptime = 10s
autovacuum_vacuum_cost_limit = 2000
log_checkpoints = off
"""
# Not every build has it, and the method that all have would make a bill run a tenth slower.
LZ4 = "wal_compression=lz4"


class ServerFailed(Refusal):
    pass


class PrivateServer:
    def __init__(self, home: Path, *, major: int | None = None, options: Sequence[str] = ()):
        """`major` is the version for a new folder, and `options` are like "fsync=off"."""
        self.home = home
        self.folder = home / "postgres"
        self.data = self.folder / "data"
        self.log = home / "postgres.log"
        self._users = home / "postgres.users"
        self._major = major
        self._options = options
        self._descriptors: list[int] = []

    @property
    def host(self) -> str:
        """The socket's folder, for this process and its children, between `join` and `leave`."""
        fits = len(bytes(self.folder / SOCKET)) <= LONGEST_SOCKET_PATH
        if HAS_PROC and (not fits or "," in str(self.folder)):
            return f"/proc/{os.getpid()}/fd/{self._descriptors[0]}"
        return str(self.folder)

    @property
    def pid(self) -> int:
        return int((self.data / "postmaster.pid").read_text().partition("\n")[0])

    def join(self, *, patience: float = PATIENCE_SECONDS) -> None:
        """Returns once the server answers. Calling it again brings a crashed server back."""
        with turn_in(self.home):
            if not self._descriptors:
                self.folder.mkdir(mode=0o700, exist_ok=True)
                users = os.open(self._users, os.O_RDONLY | os.O_CREAT, 0o644)
                fcntl.flock(users, fcntl.LOCK_SH)
                self._descriptors = [os.open(self.folder, os.O_RDONLY), users]
            self._wait_until_up(patience)

    def leave(self) -> None:
        """Stops the server, unless another process still uses it."""
        if not self._users.exists() or not os.access(self.folder, os.R_OK):
            return
        with turn_in(self.home):
            while self._descriptors:
                os.close(self._descriptors.pop())
            while is_locked(self.folder) and not is_locked(self._users):
                with suppress(FileNotFoundError, ValueError, ProcessLookupError):
                    os.kill(self.pid, signal.SIGINT)  # PostgreSQL's fast, clean shutdown
                time.sleep(0.02)

    def _wait_until_up(self, patience: float) -> None:
        address = make_conninfo(host=self.host, port=PORT, user=USER, dbname=DATABASE).encode()
        deadline = time.monotonic() + patience
        started = False
        while pq.PGconn.ping(address) != pq.Ping.OK:
            running = is_locked(self.folder)
            if (started and not running) or time.monotonic() > deadline:
                raise self._failure()
            if not running:
                self._start()
                started = True
            time.sleep(0.02)

    def _start(self) -> None:
        exists = self.data.exists()
        programs = find_programs(
            int((self.data / "PG_VERSION").read_text()) if exists else self._major
        )
        self._hand_over()
        if not exists:
            self._create(programs)
        self._forget_dead_server()
        options = [f"port={PORT}", "listen_addresses=", *self._options]
        server = self._spawn(
            programs / "postgres", "-D", "{}/data", "-k", "{}", *(f"--{each}" for each in options)
        )
        Thread(target=server.wait, daemon=True).start()  # or it would stay on as a zombie

    def _hand_over(self) -> None:
        """Under root, the folder goes to the account that will run the server."""
        owner = self.folder.stat().st_uid
        account = unprivileged(owner)
        if account.get("user", owner) != owner:
            for path in [*self.folder.rglob("*"), self.folder]:
                os.lchown(path, account["user"], account["group"])

    def _create(self, programs: Path) -> None:
        """Under another name until it is whole, so that an interrupted attempt does no harm."""
        new = self.folder / "new"
        shutil.rmtree(new, ignore_errors=True)
        letters = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        initdb = self._spawn(
            programs / "initdb",
            *["--pgdata={}/new", f"--username={USER}", "--auth-local=trust", "--auth-host=reject"],
            *["--encoding=UTF8", "--locale=C", f"--lc-ctype={letters}"],
            *(["--no-sync"] if "fsync=off" in self._options else []),
        )
        if initdb.wait():
            raise self._failure()
        asked = self._spawn(programs / "postgres", "-C", "wal_compression", "-D{}/new", f"--{LZ4}")
        tuning = TUNING if asked.wait() else f"{TUNING}{LZ4}\n"
        with (new / "postgresql.conf").open("a") as configuration:
            configuration.write(tuning)
        new.rename(self.data)

    def _forget_dead_server(self) -> None:
        """PostgreSQL takes any process with its old id, even a zombie, for a running server."""
        (self.folder / f"{SOCKET}.lock").unlink(missing_ok=True)
        try:
            started_by_hand = b"postgres" in Path(f"/proc/{self.pid}/cmdline").read_bytes()
        except (OSError, ValueError):
            started_by_hand = False
        if HAS_PROC and not started_by_hand:
            (self.data / "postmaster.pid").unlink(missing_ok=True)

    def _spawn(self, program: Path, *arguments: str) -> subprocess.Popen[bytes]:
        """`{}` stands for the folder. It is passed as a descriptor, whose path is short, and
        which leads past any parent folder that only root may enter."""
        self.log.touch(mode=0o600)
        with locked(self.folder) as descriptor, self.log.open("ab") as log:
            folder = f"/proc/self/fd/{descriptor}" if HAS_PROC else self.folder
            return subprocess.Popen(
                [program, *(argument.format(folder) for argument in arguments)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
                pass_fds=[descriptor],
                start_new_session=True,  # Ctrl-C is for us; others may still need the server
                **unprivileged(self.folder.stat().st_uid),
            )

    def _failure(self) -> ServerFailed:
        lines = self.log.read_text(errors="replace").splitlines()[-10:] or [""]
        cause = next(
            (line for line in lines[::-1] if "FATAL" in line or "error" in line), lines[-1]
        )
        return ServerFailed(f"PostgreSQL did not start; see {self.log}: {cause}")
