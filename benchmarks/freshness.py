"""From the start of one reading's upload until the API shows its "usage up to", otherwise idle."""

import random
import time
from datetime import date, datetime

import numpy as np

from apps.metering.queries import QUARTER
from benchmarks.client import Client
from benchmarks.fleet import Fleet
from benchmarks.harness import report
from kestrel.core.periods import DAY, midnight

UPLOADS = 300


def upload_and_watch(client: Client, ean: str, day: date) -> tuple[float, float]:
    """The milliseconds until the answer, and until the reading shows."""
    start = midnight(day)
    usage = f"/connections/{ean}/usage?from={day}&to={day + DAY}"
    began = time.perf_counter()
    client.post("/readings", {"ean": ean, "intervalStart": start, "kwh": 0.1})
    answered = time.perf_counter()
    while _up_to(client.get(usage)) != start + QUARTER:
        time.sleep(0.005)
    return (answered - began) * 1000, (time.perf_counter() - began) * 1000


def _up_to(usage: dict[str, str]) -> datetime | None:
    return datetime.fromisoformat(usage["usageUpTo"]) if usage["usageUpTo"] else None


def measure(fleet: Fleet, day: date) -> None:
    chance, times = random.Random(1), []
    eans = [ean for group in fleet.groups for ean in group.eans]
    fleet.client.reconnect()
    for ean in chance.sample(eans, min(UPLOADS, len(eans))):
        time.sleep(chance.uniform(0.05, 0.1))  # out of step with the worker's polling
        times.append(upload_and_watch(fleet.client, ean, day))
    request, shown = np.transpose(times)
    own = float(np.median(request))
    report("One reading's upload request, median", own, "ms")
    report('Until "usage up to", median', float(np.median(shown)), "ms")
    report("  p99", float(np.percentile(shown, 99)), "ms", at_most=round(5 * own + 100))
