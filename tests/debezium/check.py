"""`make debezium`: the shipped connector on the real engine. It needs Java 17, and is not in CI."""

import json
import os
import socket
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

from django.db import connection, transaction
from django.utils import timezone

from kestrel.events import operations
from tests.events.sample import ring
from tests.events.test_log_tailing import CONNECTOR, run, slot  # noqa: F401
from tests.support.processes import Process, eventually


def copy(source, target):
    with suppress(OSError):
        while data := source.recv(2**16):
            target.sendall(data)
        target.shutdown(socket.SHUT_RDWR)


@contextmanager
def database_on_a_port():
    """Java's driver speaks only TCP, and the tests' PostgreSQL only on a Unix socket."""
    given = connection.get_connection_params()

    class Forwarder(BaseRequestHandler):
        def handle(self):
            with closing(socket.socket(socket.AF_UNIX)) as server:
                server.connect(f"{given['host']}/.s.PGSQL.{given['port']}")
                Thread(target=copy, args=(server, self.request), daemon=True).start()
                copy(self.request, server)

    with ThreadingTCPServer(("127.0.0.1", 0), Forwarder) as forwarder:
        Thread(target=forwarder.serve_forever, daemon=True).start()
        yield {
            "database.hostname": "127.0.0.1",
            "database.port": forwarder.server_address[1],
            "database.dbname": given["dbname"],
            "database.user": given["user"],
            "database.password": "",
        }
        forwarder.shutdown()


def test_the_outbox_router_gives_each_committed_event_once(slot, clock, tmp_path):  # noqa: F811
    def messages():
        lines = [x for x in engine.output.splitlines() if x.startswith("message ")]
        found = [json.loads(line.removeprefix("message ")) for line in lines]
        return [each for each in found if each["topic"] == "kestrel.events"]

    with database_on_a_port() as address:
        own = {"name": "check", "offset.storage.file.filename": str(tmp_path / "offsets")}
        script, config = Path(__file__).with_name("engine.py"), CONNECTOR | address | own
        command = [os.environ["DEBEZIUM_PYTHON"], script, json.dumps(config)]
        engine = Process(command, log=tmp_path / "log", cwd=tmp_path)
        try:
            engine.wait_until(lambda: run("SELECT active FROM pg_replication_slots") == [(True,)])
            ring("a1", "b1")
            with transaction.atomic():
                ring("a9")
                transaction.set_rollback(True)
            clock.advance(timedelta(days=400))
            assert operations.prune(now=timezone.now()) == 2
            ring("a2")
            engine.wait_until(lambda: len(messages()) >= 3)
        finally:
            engine.kill()
            print(engine.output[-3000:])
    eventually(lambda: run("SELECT active FROM pg_replication_slots") == [(False,)])

    rings = [(x["key"], json.loads(x["value"])["ring"], x["headers"]["type"]) for x in messages()]
    assert rings == [("a", 1, "bell.rang"), ("b", 1, "bell.rang"), ("a", 2, "bell.rang")]
    assert {"id", "time", "schemaversion", "correlationid"} <= messages()[0]["headers"].keys()
