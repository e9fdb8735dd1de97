"""Bill runs of dynamic monthly invoices, beside an SQL join that only sums the first month.

Every household imports and exports. The time includes the ledger and the events, and not the
PDFs and mails that follow. It runs in a database of its own, which is dropped afterwards.
"""

# ruff: noqa: E402
import argparse
import os
import sys
import time
from datetime import date
from decimal import Decimal

import django
import numpy as np

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kestrel.settings")
django.setup()

from django.db import connection
from django.utils import timezone

from apps.billing import operations as billing
from apps.billing.market.operations import store_prices
from apps.billing.schemas import SupplierForm
from apps.contracts import operations as contracts
from apps.contracts import schemas
from apps.metering.operations import store_readings
from apps.metering.queries import QUARTER, slots_of
from apps.metering.schemas import Direction, Run
from kestrel.core.periods import Period
from kestrel.events.operations import drain

YEAR = Period.year_of(date(2025, 1, 1))
METERS_PER_UPLOAD = 250
ADDRESS = {"street": "Proefweg", "number": "1", "postcode": "3011 AA", "city": "Rotterdam"}
IBAN = "NL02ABNA0123456789"

chance = np.random.default_rng(1)


def sign_up(eans: list[str]) -> None:
    now, since = timezone.now(), {"from": YEAR.start}
    supplier = {"name": "Sample", "email": "s@example.com", "address": ADDRESS, "iban": IBAN}
    billing.set_supplier(SupplierForm(**supplier, vatId="NL1", chamberOfCommerce="1"))
    price = since | {"markup": "0.02", "perDay": "0.2"}
    product = {"name": "Sample", "commodity": "electricity", "pricing": "dynamic"}
    contracts.add_products([schemas.ProductForm(code="dynamic", prices=[price], **product)])
    customer = {"name": "A. Sample", "email": "a@example.com", "iban": IBAN}
    contracts.add_customers(
        [schemas.CustomerIn(id=ean, mandateSignedOn=YEAR.start, **customer) for ean in eans],
        now=now,
    )
    site = {"commodity": "electricity", "address": ADDRESS, "gridFees": [since | {"perDay": "1"}]}
    contracts.add_connections([schemas.ConnectionForm(ean=ean, **site) for ean in eans])
    terms = since | {"product": "dynamic", "invoicing": "monthly"}
    contracts.add_contracts(
        [schemas.ContractIn(id=ean, customer=ean, ean=ean, **terms) for ean in eans], now=now
    )


def upload(eans: list[str], month: Period) -> None:
    count, start, now = len(slots_of(month)), month.starts_at, timezone.now()
    prices = chance.integers(-2000, 20_000, count).tolist()
    by_start = {start + QUARTER * n: Decimal(price) / 100 for n, price in enumerate(prices)}
    store_prices(by_start, source="Benchmark", now=now)
    for first in range(0, len(eans), METERS_PER_UPLOAD):
        runs = [
            Run(ean=ean, starts_at=start, direction=side, values=chance.integers(0, most, count))
            for ean in eans[first : first + METERS_PER_UPLOAD]
            for side, most in [(Direction.IMPORT, 200), (Direction.EXPORT, 100)]
        ]
        store_readings(runs, now=now)
    drain(only=["billing.booking"])
    connection.cursor().execute("VACUUM ANALYZE")


def time_bill_run(month: Period, expected: int) -> float:
    began = time.perf_counter()
    run = billing.start_bill_run(until=month.end, now=timezone.now(), started_by="the benchmark")
    sum(billing.work_on(run))
    seconds = time.perf_counter() - began
    if run.progress.issued != expected:
        sys.exit(f"Issued {run.progress.issued} of {expected} invoices: {run.held[:1]}")
    return seconds


def time_join(meters: int, month: Period) -> float:
    """On a row per reading, and of the import alone."""
    bounds = [month.starts_at, month.ends_at - QUARTER]
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE TABLE price AS SELECT at, round(random()::numeric / 5, 5) AS price"
            " FROM generate_series(%s::timestamptz, %s, '15 min') AS at",
            bounds,
        )
        cursor.execute(
            "CREATE TABLE reading AS SELECT meter, at, (random() * 200)::int AS wh"
            " FROM generate_series(1, %s) AS meter, price ORDER BY meter, at",
            [meters],
        )
        cursor.execute("VACUUM ANALYZE price, reading")
        began = time.perf_counter()
        cursor.execute(
            "SELECT meter, sum(wh), sum(wh * price) FROM reading JOIN price USING (at) GROUP BY 1"
        )
        cursor.fetchall()
    return time.perf_counter() - began


def measure(count: int, months: int) -> None:
    eans = [f"8716874{number:011}" for number in range(count)]
    sign_up(eans)
    join = time_join(count, YEAR.months()[0])
    print(f"The SQL join takes {join:.2f} s.")
    print(f"{'month':>5} {'seconds':>9} {'invoices/s':>11} {'x the join':>11} {'x month 1':>10}")
    first = 0.0
    for number, month in enumerate(YEAR.months()[:months], 1):
        upload(eans, month)
        seconds = time_bill_run(month, count)
        first = first or seconds
        figures = f"{count / seconds:>11,.0f} {seconds / join:>11.2f} {seconds / first:>10.2f}"
        print(f"{number:>5} {seconds:>9.2f} {figures}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--contracts", type=int, default=10_000)
    parser.add_argument("--months", type=int, default=1, choices=range(1, 13), metavar="1-12")
    options = parser.parse_args()
    name = connection.settings_dict["NAME"]
    connection.settings_dict["TEST"]["NAME"] = f"bill_run_{os.getpid()}"
    connection.creation.create_test_db(verbosity=0, serialize=False)
    try:
        measure(options.contracts, options.months)
    finally:
        connection.creation.destroy_test_db(name, verbosity=0)


if __name__ == "__main__":
    main()
