"""Services on loopback that take a call and never finish it."""

import socket
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Event, Thread

import pytest


class Drip(BaseRequestHandler):
    def handle(self):
        self.server.calls.append(hung_up := Event())
        with suppress(OSError):
            self.request.sendall(self.server.first)
            while not self.server.over.wait(0.05):
                self.request.sendall(self.server.drop)
        hung_up.set()


@pytest.fixture
def dripping():
    """`dripping(drop, first=)` sends a drop every 50 ms, so that no socket's timeout runs out.

    Its `calls` has an event for each call, which is set when the caller has hung up.
    """
    servers = []

    def start(drop, *, first=b""):
        server = ThreadingTCPServer(("127.0.0.1", 0), Drip)
        server.first, server.drop, server.calls, server.over = first, drop, [], Event()
        server.port = server.server_address[1]
        Thread(target=server.serve_forever, args=[0.01]).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.over.set()
        server.shutdown()
        server.server_close()


@pytest.fixture
def slow_dns(monkeypatch):
    """Finding `slow.test`, which is the loopback address, takes until this event is set."""
    found, look_up = Event(), socket.getaddrinfo

    def slowly(host, *arguments, **options):
        if host == "slow.test":
            found.wait(60)
            host = "127.0.0.1"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", slowly)
    yield found
    found.set()
