"""Kestrel scaled out, with all that it talks to, and the work that goes on during the faults."""

import time
from concurrent.futures import ThreadPoolExecutor
from random import Random
from threading import Event

from tests.chaos.client import Client
from tests.chaos.faults import Faults
from tests.chaos.latency import TimedMeter
from tests.chaos.market import Market
from tests.chaos.money import Money
from tests.chaos.traffic import END, Traffic

WEBHOOK_TYPES = ["reading.received", "invoice.issued"]
SECONDS_PER_FAULT = 0.5


class World:
    def __init__(self, cluster, *, broker, disk, mail, receiver, seed):
        self.cluster, self.broker, self.disk = cluster, broker, disk
        self.mail, self.receiver = mail, receiver
        self.client = Client(cluster.web)
        self.traffic = Traffic(self.client, Random(seed))
        self.money = Money(self.client, Random(seed))
        self.market = Market(self.client, Random(seed))
        self.meter = TimedMeter(self.client)
        self.faults = Faults(self, Random(seed))

    def open(self):
        self.cluster.open()
        types = [f"--type={each}" for each in WEBHOOK_TYPES]
        self.cluster.installation.run("events", "webhook", "crm", self.receiver.url, *types)
        for part in (self.traffic, self.money, self.meter):
            part.set_up()
        self.subscribers = [each["name"] for each in self.cluster.web.get("/status")["subscribers"]]
        self.traffic.round(progress=0.3)  # so that there are invoices from the start
        self.cluster.settle()

    def endure(self, tracks, *, quiet_seconds):
        """The same work goes on throughout: first in quiet, and then until the last fault."""
        count, over = sum(map(len, tracks)), Event()

        def keep_on(work, pause=0):
            while not over.wait(pause):
                work()

        def traffic():
            self.traffic.round(progress=0.3 + 0.7 * len(self.faults.struck) / count)

        with ThreadPoolExecutor(4 + len(tracks)) as pool:

            def start(work, *arguments, **options):
                future = pool.submit(work, *arguments, **options)
                future.add_done_callback(lambda done: done.exception() and over.set())
                return future

            began = time.monotonic()
            working = [
                start(keep_on, traffic),
                start(keep_on, self.money.round, pause=2),
                start(keep_on, self.market.round, pause=2),
                start(self.meter.run, over),
            ]
            try:
                over.wait(quiet_seconds)
                first_fault, done_in_quiet = time.monotonic(), self.money.done.copy()
                pace = {"seconds": count * SECONDS_PER_FAULT, "over": over}
                for future in [start(self.faults.run, track, **pace) for track in tracks]:
                    future.result()
            finally:
                over.set()
            last_fault, self.money_during_faults = time.monotonic(), self.money.done - done_in_quiet
            for future in working:
                future.result()
        self.seconds = last_fault - first_fault
        self.quiet = self.meter.seconds_between(began, first_fault)
        self.troubled = self.meter.seconds_between(first_fault, last_fault)

    def finish(self):
        for work in (lambda: self.traffic.round(progress=1), self.money.round):
            work()
            self.cluster.settle()
            while self.market.go_on():
                self.cluster.settle()
            self.traffic.bill(until=END)
            self.cluster.settle()
