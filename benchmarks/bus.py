"""The bus alone, in order per subject, beside PGQueuer, which keeps no order.

Each runs in one process, adds a thousand to a transaction and has an empty handler. PGQueuer gets
asyncpg, uvloop and the best of several batch sizes.
"""

import sys
import time

import asyncpg
import msgspec
import uvloop
from pgqueuer import AsyncpgDriver, Job, Queries, QueueManager
from pgqueuer.types import QueueExecutionMode

from benchmarks import ticks
from benchmarks.harness import database, median_of, own_peak_mb, report, scale

EVENTS = 100_000
JOBS = 20_000
BATCH_SIZES = (100, 500, 2000)


async def jobs_per_second(url: str, batch_size: int) -> float:
    connection = await asyncpg.connect(url)
    queries = Queries(AsyncpgDriver(connection))
    await queries.install()
    manager, done = QueueManager(queries), []

    @manager.entrypoint("tick")
    async def hear(job: Job) -> None:
        done.append(job.id)

    began, each = time.perf_counter(), ticks.PER_TRANSACTION
    for first in range(0, JOBS, each):
        numbers = range(first, first + each)
        payloads = [msgspec.json.encode({"clock": str(n), "tick": n}) for n in numbers]
        await queries.enqueue(["tick"] * each, [*payloads], [0] * each)
    await manager.run(batch_size=batch_size, mode=QueueExecutionMode.drain)
    seconds = time.perf_counter() - began
    await queries.uninstall()
    await connection.close()
    if len(done) != JOBS:
        sys.exit(f"PGQueuer ran {len(done):,} of {JOBS:,} jobs.")
    return JOBS / seconds


def main() -> None:
    count = round(EVENTS * scale())
    with database() as url:
        best = max(BATCH_SIZES, key=lambda size: uvloop.run(jobs_per_second(url, size)))
        theirs = median_of(lambda: uvloop.run(jobs_per_second(url, best)))
        ticks.subscribe()
        ours = median_of(lambda: ticks.events_per_second(count))
    report(f"PGQueuer, in batches of {best}", theirs, "jobs/s")
    report(f"The bus, {count:,} events", ours, "events/s")
    report("  against PGQueuer", ours / theirs, "x", at_least=3)
    report("Peak memory", own_peak_mb(), "MB", at_most=1000)


if __name__ == "__main__":
    main()
