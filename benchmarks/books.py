"""An audit file of a million postings over HTTP, with uploads beside it; and a month's margin."""

import shutil
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from functools import partial
from statistics import median
from typing import IO
from urllib.request import Request, urlopen

from django.db import connection
from lxml import etree

from apps.billing.queries.history import in_batches
from apps.billing.reports.deliveries import add_deliveries
from apps.billing.reports.figures import Delivered
from apps.contracts.queries import contracts
from benchmarks import book
from benchmarks.client import Client
from benchmarks.harness import Kestrel, database, report, scale, seconds_of, serving
from kestrel.core.periods import Period

POSTINGS = 1_000_000
CONTRACTS = 5000
YEAR = Period.year_of(date(2025, 1, 1))
JANUARY = YEAR.months()[0]

# Each customer has an invoice of six postings and a payment of two, every month.
A_CUSTOMER = 12 * 8
LEDGER = """
WITH customers AS (
    INSERT INTO contracts_customer
    SELECT (jsonb_populate_record(sample, jsonb_build_object('id', 'C-' || n))).*
    FROM contracts_customer sample, generate_series(1, %(customers)s) AS n
), entries AS (
    INSERT INTO ledger_entry (kind, reference, description, customer_id, dated_on, booked_on)
    SELECT kind, 'INV-' || month || '-' || n, '', 'C-' || n, day, day
    FROM generate_series(1, 12) AS month, make_date(%(year)s, month, 1) AS day,
         unnest(ARRAY['invoice', 'payment']) AS kind, generate_series(1, %(customers)s) AS n
    ORDER BY month, kind, n
    RETURNING *
), postings AS (
    INSERT INTO ledger_posting (entry_id, booked_on, role, amount, detail, vat_rate)
    SELECT id, booked_on, role, amount * (1 + id %% 7), detail, rate
    FROM entries JOIN (VALUES
        ('invoice', 'receivables', 36.30, '', NULL),
        ('invoice', 'supply', -12.00, 'electricity, supply', 0.21),
        ('invoice', 'supply', -3.00, 'electricity, standing charge', 0.21),
        ('invoice', 'grid_fees', -9.00, 'electricity, grid fee', 0.21),
        ('invoice', 'energy_tax', -6.00, 'electricity, energy tax band 1', 0.21),
        ('invoice', 'vat', -6.30, '', 0.21),
        ('payment', 'bank', 36.30, '', NULL),
        ('payment', 'receivables', -36.30, '', NULL)
    ) AS line (kind, role, amount, detail, rate) USING (kind)
    RETURNING *
)
INSERT INTO ledger_item (entry_id, customer_id, amount, open, due_on)
SELECT entry_id, customer_id, amount, 0, dated_on
FROM postings JOIN entries ON entries.id = entry_id WHERE role = 'receivables'
"""


def download(kestrel: Kestrel, period: Period, file: IO[bytes]) -> float:
    url = f"{kestrel.url.rstrip('/')}/api/v1/reports/auditfile?from={period.start}&to={period.end}"
    began = time.perf_counter()
    with urlopen(Request(url, headers={"Authorization": f"Bearer {kestrel.token}"})) as answer:
        shutil.copyfileobj(answer, file)
    return time.perf_counter() - began


def check(file: IO[bytes], client: Client, postings: int) -> None:
    sums: dict[str | None, Decimal] = defaultdict(Decimal)
    file.seek(0)
    for _, entry in etree.iterparse(file, tag="{*}transaction"):
        for line in entry.iterfind("{*}trLine"):
            sign = 1 if line.findtext("{*}amntTp") == "D" else -1
            sums[line.findtext("{*}accID")] += sign * Decimal(line.findtext("{*}amnt", ""))
            postings -= 1
        entry.clear()
    trial = client.get(f"/reports/trial-balance?from={YEAR.start}&to={YEAR.end}")["items"]
    if postings or any(sums[row["code"]] != Decimal(row["closing"]) for row in trial):
        sys.exit("The audit file does not agree with the trial balance.")


def audit_file(customers: int) -> None:
    with database() as url, tempfile.TemporaryFile() as file:
        [ean] = book.sign_up(1, since=YEAR.start)
        with connection.cursor() as cursor:
            cursor.execute(LEDGER, {"customers": customers, "year": YEAR.start.year})
        book.tidy()
        with serving(url, "--no-worker") as kestrel, ThreadPoolExecutor(1) as beside:
            client = Client(kestrel.url, kestrel.token)
            reading = {"ean": ean, "intervalStart": YEAR.starts_at, "kwh": 0.1}
            upload = partial(client.post, "/readings", reading)
            alone = median(seconds_of(upload) for _ in range(25))
            with tempfile.TemporaryFile() as small:
                download(kestrel, JANUARY, small)
            after_a_month = kestrel.peak_mb()
            running, waits = beside.submit(download, kestrel, YEAR, file), []
            while not waits or not running.done():
                waits.append(seconds_of(upload))
                time.sleep(0.1)
            seconds, peak, postings = running.result(), kestrel.peak_mb(), customers * A_CUSTOMER
            report(f"An audit file of {postings:,} postings", seconds, "s")
            report("  its size", file.tell() / 2**20, "MB")
            report("  the server's peak memory", peak, "MB")
            report("  more than after a twelfth of it", peak - after_a_month, "MB", at_most=20)
            report("  an upload meanwhile, median", 1000 * median(waits), "ms")
            report("  the slowest", 1000 * max(waits), "ms", at_most=1000)
            report("  an upload without it, median", 1000 * alone, "ms")
            client.reconnect()
            check(file, client, postings)


def margin(count: int) -> None:
    with database():
        book.keep_only("billing.booking")
        book.upload(book.sign_up(count, since=YEAR.start), JANUARY)
        book.tidy()
        found: Delivered = {}
        began = time.perf_counter()
        for batch in in_batches(contracts()):
            add_deliveries(found, batch, JANUARY)
        seconds = time.perf_counter() - began
        if problem := found["dynamic"].whole.problem():
            sys.exit(problem)
        report(f"A month's margin of {count:,} contracts", seconds, "s")


def main() -> None:
    audit_file(max(1, round(POSTINGS * scale() / A_CUSTOMER)))
    margin(max(1, round(CONTRACTS * scale())))


if __name__ == "__main__":
    main()
