"""The way to the first bill run, by its commands, on a generated book with 2% bad customers.

It takes the book over in part, then the mended rows, checks readiness, compares bills that were
worked out here (1% with a planted difference) and searches. `--files FOLDER` only writes the files.
"""

import csv
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.utils import timezone

from apps.contracts import operations as contracts
from apps.contracts.schemas import ProductForm
from benchmarks import book
from benchmarks.fleet import Group
from benchmarks.harness import arguments, database, median_of, report, seconds_of

CUSTOMERS = 10_000
SINCE, UNTIL = date(2025, 1, 1), date(2025, 2, 1)
# So that readiness reads the one month that there is, as it would on the day after.
DAYS_AGO = (timezone.localdate() - UNTIL).days
PRICE = {"from": "2024-01-01", "rate": "0.25", "perDay": "0.20"}
PRODUCT = {"code": "fixed", "name": "Fixed", "commodity": "electricity", "pricing": "single"}
SYLLABLES = ["ber", "dam", "ek", "gen", "hout", "jan", "kamp", "lin", "mol", "ros", "sen", "vel"]
HEADERS = {
    "customers": "customer,name,email",
    "connections": "ean,commodity,street,number,postcode,city,capacity,grid_fee_per_day",
    "contracts": "contract,customer,ean,product,from,invoicing,taken_over_on,settled_until",
    "registers": "ean,read_at,import",
    "items": "customer,reference,amount,due_on",
}
# The table, the column and what a bad customer has there. They take turns.
SLIPS = [
    ("customers", 2, "no address"),
    ("connections", 6, "3y25"),
    ("contracts", 3, "fixd"),
    ("items", 3, "31-02-2025"),
]
WITH_PEAK = """
import atexit, re
from kestrel.cli import main
atexit.register(lambda: print(re.search("VmHWM.*", open("/proc/self/status").read())[0]))
main()
"""


def word(chance: Random, length: int) -> str:
    return "".join(chance.choices(SYLLABLES, k=length)).capitalize()


def customers(count: int) -> Iterator[tuple[int, dict[str, list[list[object]]]]]:
    """Each one's use in kWh, and rows per table. The first ones are the same at every size."""
    chance = Random(1)
    for n, ean in enumerate(Group(range(count)).eans):
        use, postcode = chance.randrange(50, 600), f"{chance.randrange(1000, 9999)} AB"
        address = [f"{word(chance, 3)}straat", chance.randrange(1, 200), postcode, word(chance, 2)]
        yield (
            use,
            {
                "customers": [[f"C-{n}", f"A. {word(chance, 4)}", f"c{n}@example.com"]],
                "connections": [[ean, "electricity", *address, "3x25A", "1.00"]],
                "contracts": [
                    [f"CT-{n}", f"C-{n}", ean, "fixed", "2024-01-01", "monthly", UNTIL, SINCE]
                ],
                "registers": [[ean, SINCE, 1000], [ean, UNTIL, 1000 + use]],
                "items": [[f"C-{n}", f"OLD-{n}", "80.00", "2025-01-15"]],
            },
        )


def january(use: int) -> Decimal:
    """The bill by hand, on the taxes of 2025."""

    def cents(amount: Decimal) -> Decimal:
        return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)

    per_unit = [use * Decimal(rate) for rate in ("0.25", "0.10154")]
    per_day = [31 * each for each in (Decimal("0.20"), Decimal(1), Decimal("-524.95") / 365)]
    net = sum(map(cents, per_unit + per_day), Decimal())
    return net + cents(net * Decimal("0.21"))


def is_planted(number: int) -> bool:
    return number % 100 == 7


def write_files(folder: Path, count: int) -> None:
    """`book` has everyone, with the bad rows. `mended` has those customers again, without."""
    for version in ("book", "mended"):
        (folder / version).mkdir(parents=True)
        for name, header in HEADERS.items():
            with (folder / version / f"{name}.csv").open("w") as file:
                print(header, file=file)
                for n, (_, tables) in enumerate(customers(count)):
                    table, column, slip = SLIPS[n // 50 % len(SLIPS)]
                    if version == "book" and n % 50 == 0:
                        tables[table][0][column] = slip
                    if version == "book" or n % 50 == 0:
                        csv.writer(file).writerows(tables[name])
    with (folder / "bills.csv").open("w") as file:
        print("contract,from,to,total", file=file)
        for n, (use, _) in enumerate(customers(count)):
            planted = Decimal(n // 100 + 1) / 100 if is_planted(n) else 0
            print(f"CT-{n},{SINCE},{UNTIL},{january(use) + planted}", file=file)
    (folder / "product.json").write_text(json.dumps(PRODUCT | {"prices": [PRICE]}))


def command(url: str, what: str, *words: object) -> str:
    """Reports its time from start to end and its peak memory, and returns what it printed."""
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", WITH_PEAK, *map(str, words)],
        env={**os.environ, "DATABASE_URL": url, "KESTREL_ESTIMATE_AFTER_DAYS": str(DAYS_AGO)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    report(what, time.perf_counter() - began, "s")
    said, _, status = done.stdout.rpartition("VmHWM:")
    report("  peak memory", int(status.split()[0]) / 1024, "MB")
    return said


def search(count: int) -> None:
    staff = Client(headers={"Host": "localhost"})
    user = User.objects.create_superuser("staff")
    staff.force_login(user, "django.contrib.auth.backends.ModelBackend")
    _, tables = next(customers(count))
    name, (ean, _, street, number, postcode, city, *_) = (
        tables["customers"][0][1],
        *tables["connections"],
    )
    for what, text in {
        "a name and a street": f"{name} {street}",
        "a postcode and a number": f"{postcode} {number}",
        "an EAN": ean,
        "a town": city,
    }.items():

        def ask(text: object = text) -> None:
            if "/C-" not in staff.get("/admin/search/", {"q": text}).text:
                sys.exit(f"Nobody was found for {text}.")

        report(f"Searching for {what}", 1000 * median_of(lambda: seconds_of(ask), 15), "ms")


def check(url: str, folder: Path, count: int) -> None:
    connection.cursor().execute("ANALYZE")
    command(url, "Readiness", "readiness")
    said = command(url, "Comparing a bill of each", "compare", folder / "bills.csv")
    found = {row[1] for row in csv.reader(said.splitlines()) if row and row[0].isdigit()}
    if found != {f"CT-{n}" for n in range(count) if is_planted(n)}:
        sys.exit(f"The comparison did not find just the planted differences:\n{said[-2000:]}")
    search(count)


def main() -> None:
    parser = arguments()
    parser.add_argument("--files", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    count = round(CUSTOMERS * options.scale)
    if options.files:
        write_files(options.files, count)
        return
    with TemporaryDirectory() as name, database() as url:
        write_files(folder := Path(name), count)
        book.set_up_supplier(since=SINCE)
        contracts.add_products([ProductForm(**PRODUCT, prices=[PRICE])])
        book.keep_only("billing.booking")
        for version, what in [("book", f"Taking over {count:,} customers"), ("mended", "The rest")]:
            said = command(url, what, "takeover", "--partial", *(folder / version).glob("*.csv"))
            if "Taken over" not in said:
                sys.exit(said)
        check(url, folder, count)


if __name__ == "__main__":
    main()
