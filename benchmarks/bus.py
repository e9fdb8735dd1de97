"""The bus alone, in order per subject, beside PGQueuer, which keeps no order.

Each runs in one process, adds a thousand to a transaction and has an empty handler. PGQueuer gets
asyncpg, uvloop and the best of several batch sizes and queue lengths, and its clock stops at the
last job, before it shuts down.
"""

import sys
import time
from itertools import product

import asyncpg
import msgspec
import uvloop
from pgqueuer import AsyncpgDriver, Job, Queries, QueueManager
from pgqueuer.types import QueueExecutionMode

from benchmarks import ticks
from benchmarks.harness import database, medians_in_turn, own_peak_mb, report, scale

EVENTS = 100_000
QUEUE_LENGTHS = (20_000, 100_000)
BATCH_SIZES = (100, 500, 2000)


async def jobs_per_second(url: str, jobs: int, batch_size: int) -> float:
    connection = await asyncpg.connect(url)
    queries = Queries(AsyncpgDriver(connection))
    await queries.install()
    manager, done = QueueManager(queries), []

    @manager.entrypoint("tick")
    async def hear(job: Job) -> None:
        done.append(time.perf_counter())

    began, each = time.perf_counter(), ticks.PER_TRANSACTION
    for first in range(0, jobs, each):
        numbers = range(first, first + each)
        payloads = [msgspec.json.encode({"clock": str(n), "tick": n}) for n in numbers]
        await queries.enqueue(["tick"] * each, [*payloads], [0] * each)
    await manager.run(batch_size=batch_size, mode=QueueExecutionMode.drain)
    await queries.uninstall()
    await connection.close()
    if len(done) != jobs:
        sys.exit(f"PGQueuer ran {len(done):,} of {jobs:,} jobs.")
    return jobs / (done[-1] - began)


def main() -> None:
    count = round(EVENTS * scale())
    with database() as url:
        forms = product(QUEUE_LENGTHS, BATCH_SIZES)
        jobs, batch_size = max(forms, key=lambda form: uvloop.run(jobs_per_second(url, *form)))
        ticks.subscribe()
        theirs, ours = medians_in_turn(
            lambda: uvloop.run(jobs_per_second(url, jobs, batch_size)),
            lambda: ticks.events_per_second(count),
        )
    report(f"PGQueuer, {jobs:,} jobs in batches of {batch_size}", theirs, "jobs/s")
    report(f"The bus, {count:,} events", ours, "events/s")
    report("  against PGQueuer", ours / theirs, "x", at_least=3)
    report("Peak memory", own_peak_mb(), "MB", at_most=1000)


if __name__ == "__main__":
    main()
