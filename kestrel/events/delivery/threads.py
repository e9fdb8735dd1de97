"""Threads beside Celery's, for work that must neither wait for those nor keep them busy.

A job is a function and the name that it is called with. Each job can always have one thread, so
none waits for another. A few more are shared out, since each thread has a database connection.
"""

import logging
from collections import Counter
from collections.abc import Callable
from threading import Condition, Thread

from django.conf import settings
from django.db import close_old_connections, connection

logger = logging.getLogger(__name__)

Job = tuple[Callable[[str], object], str]

SHARED_THREADS = 8
IDLE_SECONDS = 10


class Threads:
    def __init__(self) -> None:
        self._changed = Condition()
        self._threads: Counter[Job] = Counter()
        self._idle: Counter[Job] = Counter()
        self._wanted: set[Job] = set()
        self.stopping = False

    def run(self, work: Callable[[str], object], name: str) -> None:
        """Returns at once. A job that is asked for again before it has started runs once."""
        job = work, name
        with self._changed:
            self._wanted.add(job)
            self._changed.notify_all()
            own, shared = self._threads[job], self._threads.total() - len(+self._threads)
            has_room = own < settings.KESTREL_BUS_PARTITIONS and shared < SHARED_THREADS
            if not self._idle[job] and (has_room or not own):
                Thread(target=self._serve, args=job, name=name, daemon=True).start()
                self._threads[job] += 1

    def stop(self) -> None:
        """Waits for the work that is under way."""
        with self._changed:
            self.stopping = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._threads.total())

    def _serve(self, work: Callable[[str], object], name: str) -> None:
        while self._is_wanted((work, name)):
            try:
                close_old_connections()
                work(name)
            except Exception:
                logger.exception("The work on %s broke off; the sweep will find it again", name)
        connection.close()

    def _is_wanted(self, job: Job) -> bool:
        with self._changed:
            self._idle[job] += 1
            self._changed.wait_for(lambda: job in self._wanted or self.stopping, IDLE_SECONDS)
            self._idle[job] -= 1
            if job in self._wanted and not self.stopping:
                self._wanted.remove(job)
                return True
            self._threads[job] -= 1
            self._changed.notify_all()
            return False
