"""From the start of one reading's upload until the API shows its "usage up to", otherwise idle."""

import random
import time
from datetime import datetime

import numpy as np

from apps.metering.queries import QUARTER
from benchmarks.client import Client
from benchmarks.fleet import FIRST_DAY, SETTINGS, Fleet
from benchmarks.harness import database, report, scale, serving
from kestrel.core.periods import DAY, midnight

METERS = 1000
UPLOADS = 300


def upload_and_watch(client: Client, ean: str) -> tuple[float, float]:
    """The milliseconds until the answer, and until the reading shows."""
    start = midnight(FIRST_DAY)
    usage = f"/connections/{ean}/usage?from={FIRST_DAY}&to={FIRST_DAY + DAY}"
    began = time.perf_counter()
    client.post("/readings", {"ean": ean, "intervalStart": start, "kwh": 0.1})
    answered = time.perf_counter()
    while _up_to(client.get(usage)) != start + QUARTER:
        time.sleep(0.005)
    return (answered - began) * 1000, (time.perf_counter() - began) * 1000


def _up_to(usage: dict[str, str]) -> datetime | None:
    return datetime.fromisoformat(usage["usageUpTo"]) if usage["usageUpTo"] else None


def main() -> None:
    chance = random.Random(1)
    with database() as url, serving(url, env=SETTINGS) as kestrel:
        client = Client(kestrel.url, kestrel.token)
        fleet = Fleet(client, round(METERS * scale()))
        eans = [ean for group in fleet.groups for ean in group.eans]
        times = []
        for ean in chance.sample(eans, min(UPLOADS, len(eans))):
            time.sleep(chance.uniform(0.05, 0.1))  # out of step with the worker's polling
            times.append(upload_and_watch(client, ean))
    request, shown = np.transpose(times)
    own = float(np.median(request))
    report(f"The upload request among {fleet.meters:,} meters, median", own, "ms")
    report('Until "usage up to", median', float(np.median(shown)), "ms")
    report("  p99", float(np.percentile(shown, 99)), "ms", at_most=round(5 * own + 100))


if __name__ == "__main__":
    main()
