"""A meter that uploads at a steady pace, and how long its answers take."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from math import ceil, inf

from tests.chaos.traffic import QUARTER, START, midnight
from tests.support.contracts import connection_form, ean_of
from tests.support.processes import eventually

EAN = ean_of(200)
EVERY_SECONDS = 0.2


class TimedMeter:
    def __init__(self, client):
        self.client = client
        self.watt_hours = []
        self.timings = []
        self.outages = []

    def set_up(self):
        self.client.web.post("/connections", connection_form(ean=EAN))

    def run(self, over):
        """An upload is timed from when it was due, repeats included, and waits for no other."""
        self._over, uploads, due = over, [], time.monotonic()
        with ThreadPoolExecutor(32) as pool:
            while not over.wait(max(due - time.monotonic(), 0)):
                is_down = self.outages and self.outages[-1][1] == inf
                if not is_down or all(each.done() for each in uploads[-1:]):
                    self.watt_hours.append(1 + len(uploads) % 997)
                    uploads.append(pool.submit(self._upload, len(uploads), due))
                    uploads[-1].add_done_callback(lambda done: done.exception() and over.set())
                due += EVERY_SECONDS
        for each in uploads:
            each.result()

    @contextmanager
    def outage(self):
        """While the database or the web process itself is down: until an upload is taken again."""
        self.outages.append(window := [time.monotonic(), inf])
        try:
            yield
            mended = time.monotonic()
            eventually(lambda: self._over.is_set() or self.timings[-1][1] > mended, seconds=300)
        finally:
            window[1] = time.monotonic()

    def seconds_between(self, start, end):
        """Of the uploads that were due then and touched no outage, fastest first."""
        return sorted(
            answered - due
            for due, answered in self.timings
            if start <= due < end and not any(a < answered and due < b for a, b in self.outages)
        )

    def _upload(self, number, due):
        start = midnight(START) + number * QUARTER
        kwh = f"0.{self.watt_hours[number]:03}"
        body = {"ean": EAN, "intervalStart": start.isoformat(), "kwh": kwh}
        assert self.client.post("/readings", body, key=False)["rejected"] == []
        self.timings.append((due, time.monotonic()))


def p99(seconds):
    return seconds[ceil(0.99 * len(seconds)) - 1]
