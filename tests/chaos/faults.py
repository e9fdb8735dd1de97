"""What goes wrong. Each fault strikes, lasts a moment, and is mended as a supervisor would."""

import os
import signal
import time

import psycopg
from celery import Celery

from kestrel.events.delivery import wakeups
from tests.support.cluster import WORKERS

SUMMARIES = "portal_daysummary"


class Faults:
    def __init__(self, cluster, broker, chance):
        self.cluster = cluster
        self.broker = broker
        self.chance = chance

    def schedule(self, rounds):
        """Every kind once, in a seeded order, before any comes again."""
        kinds = [
            self.kill_the_workers_inside_a_handler,
            self.kill_a_worker_and_beat,
            self.kill_the_web_server,
            self.crash_postgres,
            self.empty_the_broker,
            self.repeat_messages,
        ]
        faults = []
        while len(faults) < rounds:
            faults += self.chance.sample(kinds, len(kinds))
        return faults[:rounds]

    def kill_the_workers_inside_a_handler(self):
        """Chance would seldom hit that moment, so a lock holds the portal's handler there."""
        with psycopg.connect(self.cluster.direct_url) as database:
            database.execute(f"LOCK TABLE {SUMMARIES} IN SHARE MODE")
            waiting = (
                f"SELECT FROM pg_locks WHERE relation = '{SUMMARIES}'::regclass AND NOT granted"
            )
            self.cluster.running["beat"].wait_until(lambda: database.execute(waiting).rowcount)
            self._kill(*WORKERS)

    def kill_a_worker_and_beat(self):
        self._pause()
        self._kill(self.chance.choice(WORKERS), "beat")

    def kill_the_web_server(self):
        self._pause()
        self._kill("web")

    def crash_postgres(self):
        """Neither way writes a checkpoint, so the next start recovers from the log."""
        self._pause()
        os.kill(self.cluster.postgres.pid, self.chance.choice([signal.SIGKILL, signal.SIGQUIT]))
        self._pause()
        self.cluster.postgres.join()

    def empty_the_broker(self):
        self._pause()
        self.broker.close()
        self._pause()
        self.broker.start()

    def repeat_messages(self):
        self.cluster.running["web"].wait_until(self.cluster.web.is_ready)
        subscribers = [each["name"] for each in self.cluster.web.get("/status")["subscribers"]]
        with Celery(broker=self.broker.url, set_as_current=False, fixups=[]) as celery:
            for _ in range(10):
                celery.send_task("kestrel.sweep")
                for name in subscribers:
                    celery.send_task(wakeups.DELIVER, [name])
                time.sleep(0.1)

    def _kill(self, *names):
        for name in names:
            self.cluster.running[name].kill()
        for name in names:
            self.cluster.start(name)

    def _pause(self):
        time.sleep(self.chance.uniform(0.2, 1))
