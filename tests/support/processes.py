"""Kestrel as real processes, and waiting for what they do."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
import urllib3

from kestrel.embedded.server import PrivateServer

ROOT = Path(__file__).parents[2]
KESTREL = [sys.executable, str(ROOT / "manage.py")]
OUR_SETTINGS = ("KESTREL_", "DATABASE_URL", "CELERY_", "DJANGO_")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port, *, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def eventually(check, *, seconds=90):
    """Returns the first true result. The limit is generous: it only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"Still not true after {seconds} s: {check}"
        time.sleep(0.05)
    return result


class Process:
    """A program in a process group of its own, with its output in a file."""

    def __init__(self, command, *, log, **options):
        self.log = log
        with log.open("ab") as file:
            self.popen = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
                **options,
            )

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def wait_until(self, check, **options):
        def reached():
            assert self.popen.poll() is None, f"It ended with {self.popen.poll()}:\n{self.output}"
            return check()

        return eventually(reached, **options)

    def stop(self, how=signal.SIGTERM):
        """Returns its exit status."""
        self.popen.send_signal(how)
        return self.popen.wait(90)

    def kill(self):
        """`kill -9`, for its children too."""
        if self.popen.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.popen.pid, signal.SIGKILL)
            self.popen.wait()


class Web:
    """The API of a running Kestrel. Paths are under /api/v1."""

    def __init__(self, port, token=None):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.token = token

    def send(self, method, path, body=None, *, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        return self.page(f"/api/v1{path}", method, json=body, headers=headers, **options)

    def page(self, path, method="GET", **options):
        with urllib3.PoolManager(retries=False, timeout=60) as pool:
            return pool.request(method, self.url + path, **options)

    def get(self, path):
        return self._checked(self.send("GET", path))

    def post(self, path, body):
        return self._checked(self.send("POST", path, body))

    def put(self, path, body):
        return self._checked(self.send("PUT", path, body))

    def is_ready(self):
        with suppress(urllib3.exceptions.HTTPError):
            return self.page("/healthz").status == 200

    @staticmethod
    def _checked(response):
        assert response.status < 300, (response.status, response.data)
        return response.json() if response.data else None


class Installation:
    """Runs commands as a user would, with a data folder of its own and the real clock.

    To put it on the test database: `installation.env["DATABASE_URL"] = database_url`.
    """

    def __init__(self, folder, *, kestrel=KESTREL):
        self.folder = folder
        self.kestrel = kestrel
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(OUR_SETTINGS)}
        self.env["KESTREL_HOME"] = str(folder / "data folder")
        if version := os.environ.get("KESTREL_POSTGRES_VERSION"):
            self.env["KESTREL_POSTGRES_VERSION"] = version
        self._processes = []

    @property
    def home(self):
        return Path(self.env["KESTREL_HOME"])

    def run(self, *arguments, expect=0):
        command = [*self.kestrel, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == expect, done.stdout + done.stderr
        return done

    def token(self):
        return self.run("token", "create", "test").stdout.strip()

    def start(self, *command, **options):
        """Any program, in this installation's environment. It is ended after the test."""
        log = self.folder / f"process-{len(self._processes)}.log"
        process = Process(command, log=log, **{"env": self.env, "cwd": self.folder, **options})
        self._processes.append(process)
        return process

    def serve(self, *arguments, command="serve", port=None):
        """Returns once it is ready. The process's `web` calls it."""
        port = port or free_port()
        process = self.start(*self.kestrel, command, "--port", port, *arguments)
        process.web = Web(port)
        process.wait_until(process.web.is_ready, seconds=300)
        return process

    def close(self):
        for process in self._processes:
            process.kill()
        for users in self.home.glob("**/postgres.users"):
            PrivateServer(users.parent).leave()  # stops one that was left behind


@pytest.fixture
def installation(tmp_path):
    installation = Installation(tmp_path)
    yield installation
    installation.close()
