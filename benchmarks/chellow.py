"""A month of half-hours from one CSV file, into Kestrel and into Chellow, on the same PostgreSQL.

Chellow is an open system for checking British energy bills, which keeps a row per half-hour.
"""

import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
from psycopg.conninfo import conninfo_to_dict

from apps.metering.queries import QUARTER
from apps.metering.schemas import Direction
from benchmarks import book, peers
from benchmarks.client import Client
from benchmarks.fleet import SETTINGS, Group
from benchmarks.harness import database, empty_database, report, scale, seconds_of, serving
from kestrel.core.periods import Period

METERS = 20
MONTH = Period(date(2025, 7, 1), date(2025, 8, 1))
MPAN_WEIGHTS = [3, 5, 7, 13, 17, 19, 23, 29, 31, 37, 41, 43]
# With their indexes, and as they are after the import.
BYTES = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relname ~ %s"

Value = tuple[str, datetime, Decimal]


def half_hours(eans: list[str]) -> Iterator[Value]:
    for ean in eans:
        for n, wh in enumerate(book.watt_hours(ean, MONTH, Direction.IMPORT)[::2].tolist()):
            yield ean, MONTH.starts_at.astimezone(UTC) + 2 * n * QUARTER, Decimal(wh) / 1000


def mpan(ean: str) -> str:
    """A British meter number, with its check digit."""
    digits = f"22{ean[7:17]}"
    check = sum(int(x) * weight for x, weight in zip(digits, MPAN_WEIGHTS, strict=True)) % 11 % 10
    return f"22 {digits[2:6]} {digits[6:10]} {digits[10:]}{check}"


def into_chellow(values: list[Value]) -> tuple[float, int, Decimal]:
    rows = [f"{mpan(ean)},ACTIVE,{at:%Y-%m-%d %H:%M},{kwh},A" for ean, at, kwh in values]
    with TemporaryDirectory() as folder, empty_database() as url:
        file = Path(folder, "month.simple.csv")
        file.write_text("\n".join(["MPAN Core,Channel Type,Time,Value,Status", *rows]))
        script = Path(__file__).with_name("chellow_import.py")
        command = [peers.chellow(), "-I", script, for_pg8000(url), file]
        seconds, total = subprocess.check_output(command, text=True).split()[-2:]
        return float(seconds), size(url, "^hh_datum$"), Decimal(total)


def for_pg8000(url: str) -> str:
    given = {"port": 5432, "password": ""} | conninfo_to_dict(url)
    if str(given["host"]).startswith("/"):
        where = "/{dbname}?unix_sock={host}/.s.PGSQL.{port}"
    else:
        where = "{host}:{port}/{dbname}"
    return ("postgresql+pg8000://{user}:{password}@" + where).format(**given)


def into_kestrel(values: list[Value], eans: list[str]) -> tuple[float, int, Decimal]:
    """Over HTTP, until every subscriber has finished."""
    rows = [f"{ean},{at.isoformat()},{kwh}" for ean, at, kwh in values]
    file = "\n".join(["ean,interval_start,kwh", *rows]).encode()
    with database() as url, serving(url, env=SETTINGS) as kestrel:
        book.sign_up(len(eans), since=MONTH.start)
        client = Client(kestrel.url, kestrel.token)
        client.settle()
        seconds = seconds_of(lambda: (client.post("/imports", file), client.settle()))
        days = f"from={MONTH.start}&to={MONTH.end}"
        usage = [client.get(f"/connections/{ean}/usage?{days}") for ean in eans]
        total = sum((Decimal(each["totals"]["import"]) for each in usage), Decimal())
        return seconds, size(url, "^metering_day"), total


def size(url: str, tables: str) -> int:
    with psycopg.connect(url) as server:
        return int(server.execute(BYTES, [tables]).fetchall()[0][0])


def main() -> None:
    eans = Group(range(round(METERS * scale()))).eans
    values = list(half_hours(eans))
    results = {"Chellow": into_chellow(values), "Kestrel": into_kestrel(values, eans)}
    for name, (seconds, stored, total) in results.items():
        if total != sum(kwh for *_, kwh in values):
            sys.exit(f"{name} holds {total} kWh, which is not what the file has.")
        report(f"{name}, {len(values):,} half-hours", len(values) / seconds, "values/s")
        report("  stored, indexes included", stored / len(values), "bytes each")
    report("Kestrel against Chellow", results["Chellow"][0] / results["Kestrel"][0], "x")


if __name__ == "__main__":
    main()
