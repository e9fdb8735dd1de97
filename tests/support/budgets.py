"""Caps on memory, and what a request costs a `kestrel serve`."""

import os
import resource
import socket
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

MB = 2**20
CAP = 2048 * MB


@pytest.fixture
def memory_cap():
    """For the test's own process, above what that has already, and for each one that it starts."""
    used = int(Path("/proc/self/status").read_text().partition("VmData:")[2].split()[0]) * 1024
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (used + CAP, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, before)


def serve_capped(installation, *arguments):
    """A fault then ends this process, and not the machine."""
    serve = installation.serve(*arguments)
    resource.prlimit(serve.popen.pid, resource.RLIMIT_DATA, (CAP, CAP))
    serve.web.token = installation.token()
    return serve


@contextmanager
def cost_to(serve):
    """Its `seconds` are of the processor, which a busy machine does not stretch."""
    folder, cost = Path(f"/proc/{serve.popen.pid}"), SimpleNamespace()

    def read():
        ticks = sum(map(int, (folder / "stat").read_text().rpartition(")")[2].split()[11:13]))
        peak = int((folder / "status").read_text().partition("VmHWM:")[2].split()[0])
        return ticks / os.sysconf("SC_CLK_TCK"), peak / 1024

    (folder / "clear_refs").write_text("5")  # the peak starts again from the present size
    before = read()
    yield cost
    cost.seconds, cost.megabytes = (now - then for now, then in zip(read(), before, strict=True))


def begin(web, line, headers=None):
    """A socket on which a request's line and headers have been sent, and nothing else."""
    client = socket.create_connection(("127.0.0.1", web.port), timeout=30)
    fields = {"Host": "127.0.0.1", **(headers or {})}
    lines = [f"{line} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
    client.sendall("\r\n".join([*lines, "", ""]).encode())
    return client


def status_on(client):
    return int(client.recv(12, socket.MSG_WAITALL)[9:])


def bearer(web):
    return {"Authorization": f"Bearer {web.token}"}
