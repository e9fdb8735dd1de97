"""From the start of a bill run to the last PDF at a mail server, beside the first release.

With `--workers` it is Celery workers on Redis instead: first one, then one for every core.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import date
from functools import partial
from pathlib import Path

from apps.metering.queries import QUARTER
from benchmarks import book, peers
from benchmarks.client import Client
from benchmarks.fleet import SETTINGS, Group
from benchmarks.harness import (
    THIS_PYTHON,
    arguments,
    empty_database,
    medians_in_turn,
    report,
    serving,
)
from benchmarks.mail_server import MailServer, mail_server
from kestrel.core.periods import Period

CONTRACTS = 1000
MONTH = Period(date(2025, 1, 1), date(2025, 2, 1))
PATIENCE_SECONDS = 120


def supply(client: Client, count: int) -> None:
    """The households of the other billing benchmarks, through the API that every release has."""
    client.put("/supplier", book.SUPPLIER)
    client.post("/products", book.product(since=MONTH.start))
    prices = enumerate(book.cents_per_mwh(MONTH).tolist())
    rows = [f"{(MONTH.starts_at + QUARTER * n).isoformat()},{x / 100}" for n, x in prices]
    client.post("/market-prices", "\n".join(["start,eur_per_mwh", *rows]).encode())
    for first in range(0, count, book.METERS_PER_UPLOAD):
        eans = Group(range(first, min(first + book.METERS_PER_UPLOAD, count))).eans
        for route, rows in book.households(eans, since=MONTH.start).items():
            client.post(f"/{route}", rows)
        readings = [
            {"ean": ean, "intervalStart": MONTH.starts_at, "direction": side.value}
            | {"kwh": (book.watt_hours(ean, MONTH, side) / 1000).tolist()}
            for ean, side in book.channels(eans)
        ]
        client.post("/readings", readings)
    while client.get("/status")["pending"]:
        time.sleep(0.2)


def seconds_to_last_pdf(client: Client, mail: MailServer, count: int) -> float:
    began = heard_at = time.perf_counter()
    run, arrived = client.post("/bill-runs", {"until": MONTH.end}), 0
    while arrived < count:
        time.sleep(0.05)
        if len(mail.invoices) > arrived:
            arrived, heard_at = len(mail.invoices), time.perf_counter()
        elif time.perf_counter() > heard_at + PATIENCE_SECONDS:
            client.reconnect()
            sys.exit(f"{arrived} of {count} arrived: {client.get('/bill-runs/' + str(run['id']))}")
    return heard_at - began


def in_one_process(name: str, python: Path, count: int) -> float:
    with (
        empty_database() as url,
        mail_server() as mail,
        serving(url, env=SETTINGS | {"KESTREL_SMTP_URL": mail.url}, python=python) as kestrel,
    ):
        supply(client := Client(kestrel.url, kestrel.token), count)
        seconds = seconds_to_last_pdf(client, mail, count)
        report(f"{count:,} invoices, to the last PDF: {name}", seconds, "s")
        report("  which is", count / seconds, "a second")
        report("  peak memory", kestrel.peak_mb(), "MB", at_most=1000)
        return seconds


@contextmanager
def running(*command: object, env: Mapping[str, str], core: int | None = None) -> Iterator[None]:
    pin = None if core is None else partial(os.sched_setaffinity, 0, [core])
    words, env = list(map(str, command)), {**os.environ, **env}
    with subprocess.Popen(words, env=env, preexec_fn=pin, stdout=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def on_workers(cores: list[int], count: int) -> float:
    """Each worker is held to a core of its own, as if it had a small machine."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with ExitStack() as stack:
        url, mail = stack.enter_context(empty_database()), stack.enter_context(mail_server())
        env = SETTINGS | {"DATABASE_URL": url, "KESTREL_SMTP_URL": mail.url}
        env |= {"CELERY_BROKER_URL": f"redis://127.0.0.1:{port}/0"}
        redis = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        celery = [THIS_PYTHON, "-m", "celery", "-A", "kestrel"]
        stack.enter_context(running(*redis, env=env))
        kestrel = stack.enter_context(serving(url, "--no-worker", env=env))
        stack.enter_context(running(*celery, "beat", env=env))
        for core in cores:
            stack.enter_context(running(*celery, "worker", "-n", core, env=env, core=core))
        supply(client := Client(kestrel.url, kestrel.token), count)
        seconds = seconds_to_last_pdf(client, mail, count)
        report(f"{count:,} invoices, to the last PDF: workers x {len(cores)}", seconds, "s")
        return seconds


def main() -> None:
    parser = arguments()
    parser.add_argument("--workers", action="store_true", help="needs redis-server")
    options = parser.parse_args()
    count = round(CONTRACTS * options.scale)
    if not options.workers:
        release, ours = medians_in_turn(
            partial(in_one_process, f"release {peers.RELEASE}", peers.release(), count),
            partial(in_one_process, "this version", THIS_PYTHON, count),
            runs=3 if options.scale <= 1 else 1,
        )
        report("  against the release", release / ours, "x", at_least=1.5)
    elif shutil.which("redis-server"):
        cores = sorted(os.sched_getaffinity(0))
        one, more = on_workers(cores[:1], count), on_workers(cores, count)
        report("  against one worker", one / more, "x")
    else:
        parser.error("--workers needs redis-server")


if __name__ == "__main__":
    main()
