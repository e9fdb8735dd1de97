"""A bill run of dynamic monthly invoices, beside an SQL join that only sums the same month.

The time includes the ledger and the events, and not the PDFs and mails that follow.
"""

import multiprocessing
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from django.conf import settings
from django.db import connection
from django.utils import timezone

from apps.billing import operations as billing
from apps.billing.models import BillRun
from apps.metering.queries import QUARTER
from benchmarks import book
from benchmarks.harness import arguments, database, median_of, own_peak_mb, report, seconds_of
from kestrel.core.periods import Period

CONTRACTS = 10_000
FORK = multiprocessing.get_context("fork")
YEAR = Period.year_of(date(2025, 1, 1))
JOIN = "SELECT meter, sum(wh), sum(wh * price) FROM reading JOIN price USING (at) GROUP BY meter"


def work(run: BillRun) -> None:
    """One of the threads that the worker in `kestrel serve` gives a bill run."""
    sum(billing.work_on(run))
    connection.close()


def work_in_threads(run: BillRun, threads: int) -> None:
    with ThreadPoolExecutor() as pool:
        list(pool.map(work, [run] * threads))


def bill(eans: list[str], month: Period, processes: int = 1) -> float:
    """Further processes share the threads out, as further Celery workers do."""
    book.upload(eans, month)
    book.tidy()
    began = time.perf_counter()
    run = billing.start_bill_run(until=month.end, now=timezone.now(), started_by="the benchmark")
    share = run, settings.KESTREL_BUS_PARTITIONS // processes
    connection.close()  # a fork must not share it
    others = [FORK.Process(target=work_in_threads, args=share) for _ in range(processes - 1)]
    for each in others:
        each.start()
    work_in_threads(*share)
    for each in others:
        each.join()
    seconds = time.perf_counter() - began
    if run.progress.issued != len(eans):
        sys.exit(f"Issued {run.progress.issued} of {len(eans)} invoices: {run.held[:1]}")
    return seconds


def join(meters: int, month: Period) -> float:
    """On a row per reading, of the import alone, in integers, with PostgreSQL's own workers."""
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE UNLOGGED TABLE price AS SELECT at, (random() * 20000)::int AS price"
            " FROM generate_series(%s::timestamptz, %s, '15 min') AS at",
            [month.starts_at, month.ends_at - QUARTER],
        )
        cursor.execute(
            "CREATE UNLOGGED TABLE reading AS SELECT at, meter, (random() * 200)::int AS wh"
            " FROM generate_series(1, %s) AS meter, LATERAL (SELECT * FROM price OFFSET 0) AS each",
            [meters],
        )
        cursor.execute("VACUUM ANALYZE price, reading")
        return median_of(lambda: seconds_of(lambda: cursor.execute(JOIN)))


def main() -> None:
    parser = arguments()
    parser.add_argument("--processes", type=int, choices=[1, 2, 4], default=1)
    options = parser.parse_args()
    count, january = round(CONTRACTS * options.scale), YEAR.months()[0]
    with database():
        summed = join(count, january)
    report(f"The SQL join over {count:,} meters", summed, "s")
    with database():
        book.keep_only("billing.booking")
        billed = bill(book.sign_up(count, since=YEAR.start), january, options.processes)
    report(f"A bill run of {count:,} invoices", billed, "s")
    report("  against the join", billed / summed, "x the time", at_most=1)
    report("Peak memory", own_peak_mb(), "MB", at_most=1000)


if __name__ == "__main__":
    main()
