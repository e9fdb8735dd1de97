"""What goes wrong. Each fault strikes, lasts a moment, and is mended as a supervisor would.

One that returns False has hit nothing. It is not counted, and is tried again.
"""

import os
import signal
import socket
import time
from collections import Counter
from contextlib import ExitStack, suppress
from math import ceil

import psycopg
from celery import Celery

from kestrel.events.delivery import wakeups
from tests.chaos.traffic import DAYS, EANS, END
from tests.support.cluster import WORKERS
from tests.support.processes import eventually

SUMMARIES = "portal_daysummary"

# How many of each kind are in a thousand. Those of one track strike one after another, and the
# tracks run side by side. A restart takes seconds, which is why there are fewer of those.
TRACKS = [
    {
        "kill_the_workers_inside_a_handler": 15,
        "kill_a_worker_and_beat": 15,
        "kill_the_web_server": 15,
        "crash_postgres": 15,
        "fill_the_disk": 15,
        "cut_database_connections": 35,
    },
    {"hang_the_broker": 50, "empty_the_broker": 30, "repeat_messages": 80},
    {"hang_mail": 110, "refuse_mail": 70},
    {"hang_a_webhook": 130, "refuse_a_webhook": 120},
    {"send_slowly": 150},
    {"send_too_much": 150},
]


def plan(count, chance, *, without=()):
    """At least `count` faults, and one of every kind, as a list for each track."""
    shares = [{k: n for k, n in track.items() if k not in without} for track in TRACKS]
    scale = count / sum(sum(track.values()) for track in shares)
    tracks = [[k for k, n in track.items() for _ in range(ceil(n * scale))] for track in shares]
    return [chance.sample(track, len(track)) for track in tracks]


class Faults:
    def __init__(self, world, chance):
        self.world, self.cluster, self.broker = world, world.cluster, world.broker
        self.chance = chance
        self.struck = []

    def run(self, track, *, seconds, over):
        """Spread evenly over that time, or over more if they take more."""
        start = time.monotonic()
        for number, kind in enumerate(track):
            if over.wait(start + seconds * number / len(track) - time.monotonic()):
                return
            hit = any(over.is_set() or getattr(self, kind)() is not False for _ in range(30))
            assert hit, f"{kind} keeps hitting nothing."
            self.struck.append(kind)

    @property
    def counts(self):
        return Counter(self.struck)

    def kill_the_workers_inside_a_handler(self):
        """Chance would seldom hit that moment, so a lock holds the portal's handler there."""
        with psycopg.connect(self.cluster.direct_url) as database:
            database.execute(f"LOCK TABLE {SUMMARIES} IN SHARE MODE")
            waiting = (
                f"SELECT FROM pg_locks WHERE relation = '{SUMMARIES}'::regclass AND NOT granted"
            )
            # One may be the timed meter's, whose next upload would make up for any loss.
            self.cluster.running["beat"].wait_until(lambda: database.execute(waiting).rowcount > 1)
            self._kill(*WORKERS)

    def kill_a_worker_and_beat(self):
        self._kill(self.chance.choice(WORKERS), "beat")

    def kill_the_web_server(self):
        with self.world.meter.outage():
            self._kill("web")

    def crash_postgres(self):
        """Neither way writes a checkpoint, so the next start recovers from the log."""
        with self.world.meter.outage():
            os.kill(self.cluster.postgres.pid, self.chance.choice([signal.SIGKILL, signal.SIGQUIT]))
            self._pause()
            self.cluster.postgres.join()

    def fill_the_disk(self):
        """The database's own small filesystem, until a client has been refused."""
        repeats = self.world.client.repeats
        before, deadline = repeats.total(), time.monotonic() + 10
        with self.world.meter.outage():
            self.world.disk.fill()
            while repeats.total() == before and time.monotonic() < deadline:
                time.sleep(0.05)
            self._pause()
            self.world.disk.free()
            self.cluster.postgres.join()  # it stops if its log cannot be written
        return repeats.total() > before

    def cut_database_connections(self):
        others = """
            SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
              AND state ~ 'active|idle'  -- has logged in
        """
        with psycopg.connect(self.cluster.direct_url) as database:
            return database.execute(others).rowcount > 0

    def hang_the_broker(self):
        """Some hangs outlast the deadline of a wake-up, and some do not."""
        os.kill(self.broker.pid, signal.SIGSTOP)
        time.sleep(self.chance.uniform(1, 6))
        os.kill(self.broker.pid, signal.SIGCONT)

    def empty_the_broker(self):
        self.broker.close()
        self._pause()
        self.broker.start()

    def repeat_messages(self):
        with Celery(broker=self.broker.url, set_as_current=False, fixups=[]) as celery:
            for _ in range(3):
                celery.send_task("kestrel.sweep")
                for name in self.world.subscribers:
                    celery.send_task(wakeups.DELIVER, [name])
                time.sleep(0.1)

    def hang_mail(self):
        return self.world.mail.misbehave(self.chance.choice(["drip", "silence"]))

    def refuse_mail(self):
        answers = ["421 4.3.2 Closing", "451 4.3.0 Try later", "530 5.7.0 Log in first"]
        return self.world.mail.misbehave(self.chance.choice(answers))

    def hang_a_webhook(self):
        return self.world.receiver.misbehave(self.chance.choice(["drip", "silence"]))

    def refuse_a_webhook(self):
        return self.world.receiver.misbehave(self.chance.choice([429, 500, 502, 503, 504]))

    def send_slowly(self):
        """Twelve clients of one kind, which is more than the web server has threads for."""
        export = f"/connections/{EANS[0]}/export?from={DAYS[0]}&to={END}"
        first, drop = self.chance.choice(
            [
                (b"", b""),
                (b"POST /api/v1/readings HTTP/1.1\r\nX-Wait: ", b"."),
                (self._head("POST", "/readings", 1000), b" "),
                (self._head("GET", export, 0), b""),  # and never reads
            ]
        )
        with suppress(OSError), ExitStack() as stack:  # the web server is down, or goes down
            clients = [stack.enter_context(self._connect()) for _ in range(12)]
            for piece in [first, *[drop] * 8]:
                for client in clients:
                    client.sendall(piece)
                time.sleep(0.25)
            return True
        return self._not_this_time()

    def send_too_much(self):
        """It counts once it is refused, and any other answer fails the run."""
        path, length, body, token = self.chance.choice(
            [
                ("/readings", 2**30, b"", True),
                ("/imports", 2**30, b"", False),
                ("/readings", None, b"[" + b"0," * 5_000_000 + b"0]", True),
                ("/customers", None, b"[" + b"0," * 5_000_000 + b"0]", True),
                ("/bank-statements", None, b"<a>" + b"<b/>" * 4_000_000 + b"</a>", True),
            ]
        )
        with suppress(OSError), self._connect() as client, client.makefile("rb") as answer:
            client.sendall(self._head("POST", path, length or len(body), token=token) + body)
            if (status := answer.readline()[9:12]) not in (b"", b"503"):
                assert status == (b"413" if token else b"401"), (path, status)
                return True
        return self._not_this_time()

    def _head(self, method, path, length, *, token=True):
        web = self.cluster.web
        lines = [f"{method} /api/v1{path} HTTP/1.1", f"Host: 127.0.0.1:{web.port}"]
        lines += [f"Content-Type: application/{'xml' if 'bank' in path else 'json'}"]
        lines += [f"Content-Length: {length}", *[f"Authorization: Bearer {web.token}"] * token]
        return "\r\n".join([*lines, "", ""]).encode()

    def _connect(self):
        return socket.create_connection(("127.0.0.1", self.cluster.web.port), timeout=60)

    def _not_this_time(self):
        time.sleep(0.2)
        eventually(self.cluster.web.is_ready, seconds=300)
        return False

    def _kill(self, *names):
        self.cluster.assert_all_run()
        for name in names:
            self.cluster.running[name].kill()
        for name in names:
            self.cluster.start(name)

    def _pause(self):
        time.sleep(self.chance.uniform(0.2, 1))
