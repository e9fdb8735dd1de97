"""Damaged copies of real files get an answer or a clean refusal."""

import os
import re
from itertools import islice
from random import Random

import pytest
from django.db import transaction
from python_calamine import CalamineWorkbook

from kestrel.events.operations import drain
from tests.fuzz.mutations import in_a_workbook, mutate
from tests.support import takeover
from tests.support.billing import SUPPLIER, add_supplier
from tests.support.contracts import EAN, add_household, add_product, ean_of
from tests.support.files import INPUTS, as_form_file, lines, workbook

pytestmark = pytest.mark.system

SEED = int(os.environ.get("FUZZ_SEED", 1))
COPIES = 10 * int(os.environ.get("FUZZ_SCALE", 1))
ROWS = 12
GAS_EAN = ean_of(2)


@pytest.fixture
def fuzz(api, crashes, tmp_path):
    """Sends damaged copies of a file: before the file itself, which Kestrel must take, and after.

    Those before are rolled back, so that none is turned away early as a duplicate.
    """

    def run(path, name, content, *, beside=None, finish=bytes):
        chance = Random(f"{SEED} {name}")

        def send(content):
            files = [as_form_file(content, name), *takeover.form_files(beside or {})]
            return api.client.post(f"/api/v1{path}", {"file": files})

        def send_damaged(number):
            damage = in_a_workbook if name.endswith(".csv") and number % 3 == 2 else mutate
            copy = tmp_path / f"{number}-{name}"
            copy.write_bytes(finish(damage(content, chance)))
            crashes.check(send(copy.read_bytes()), given=f"{path} {copy}")

        for number in range(COPIES // 2):
            with transaction.atomic():
                send_damaged(number)
                transaction.set_rollback(True)
        assert send(content).status_code in (200, 207)
        for number in range(COPIES // 2, COPIES):
            send_damaged(number)
        for error in drain().errors:
            crashes.add(error, given=f"A subscriber, after the copies of {name}")

    return run


def first_rows(file):
    if file.suffix == ".xlsx":
        rows = CalamineWorkbook.from_path(file).get_sheet_by_index(0).iter_rows()
        return workbook(readings=list(islice(rows, ROWS)))
    return b"".join(file.read_bytes().splitlines(keepends=True)[:ROWS])


def with_right_checksums(telegrams):
    def checksum(telegram):
        crc = 0
        for byte in telegram[1]:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0xA001 * (crc & 1)
        return b"%s%04X" % (telegram[1], crc)

    return re.sub(rb"(?m)(^/[^!]*!)\w{4}", checksum, re.sub(rb"\r?\n", b"\r\n", telegrams))


def test_meter_files(api, fuzz, crashes, reference):
    add_household(api, from_="2022-01-01")
    add_household(api, 2, from_="2022-01-01", connection={"commodity": "gas"})
    for file in sorted(reference.glob("data/meters/*")):
        fuzz(f"/imports?ean={GAS_EAN if 'gas' in file.name else EAN}", file.name, first_rows(file))
    for content in ["intervals", "registers"]:
        period = {"from": "2022-01-01", "to": "2025-01-01", "content": content}
        own = api.get(f"/connections/{EAN}/export", period, expect=200).getvalue()
        fuzz("/imports", f"{content}.csv", b"".join(own.splitlines(keepends=True)[:ROWS]))
    crashes.assert_none()


def test_p1_telegrams(fuzz, crashes, reference):
    for number, file in enumerate(sorted(reference.glob("data/p1/*"))):
        path = f"/telegrams?ean={ean_of(number)}&gasEan={ean_of(100 + number)}"
        fuzz(path, file.name, file.read_bytes(), finish=with_right_checksums)
    crashes.assert_none()


def test_other_makers_exports_and_a_saved_layout(api, fuzz, crashes, clock):
    clock.set("2026-11-04T12:00:00+01:00")
    for number, file in enumerate(sorted(INPUTS.glob("*.csv")), 10):
        ean = "" if b"8716874" in file.read_bytes() else ean_of(number)
        fuzz(f"/imports?ean={ean}", file.name, file.read_bytes())
    columns = {"interval_end": "Until (UTC)", "import": "Wh #1", "export": "Wh #2"}
    api.post("/layouts", {"name": "Logger", "kind": "intervals", "columns": columns}, expect=201)
    rows = [f"1 Oct 2026 {hour}:00;{hour}00;0" for hour in range(1, ROWS)]
    fuzz(f"/imports?ean={ean_of(9)}", "logger.csv", lines("Until (UTC);Wh;Wh", *rows))
    crashes.assert_none()


def test_p4_results(api, fuzz, crashes, clock):
    clock.set("2026-11-04T12:00:00+01:00")
    add_household(api)
    fuzz("/imports", "p4-result.xml", (INPUTS / "p4-result.xml").read_bytes())
    crashes.assert_none()


def test_market_prices(fuzz, crashes, reference, settings):
    for file in sorted(reference.glob("data/prices/[A-Z][A-Z]_*")):
        settings.KESTREL_PRICE_ZONE = file.name[:2].replace("DE", "DE-LU")
        fuzz("/market-prices", file.name, file.read_bytes())
    hours = [f"2026-10-01T{hour:02}:00+02:00,{hour - 2}.50" for hour in range(ROWS)]
    fuzz("/market-prices", "prices.csv", lines("start,eur_per_mwh", *hours))
    crashes.assert_none()


def test_bank_statements(api, fuzz, crashes, reference):
    add_supplier(api)
    for file in sorted(reference.glob("data/bank/*")):
        account = re.search(rb"<Acct>.*?>(NL\w+)", file.read_bytes(), re.DOTALL)[1]
        ours = file.read_bytes().replace(account, SUPPLIER["iban"].encode())
        fuzz("/bank-statements", file.name, ours)
    crashes.assert_none()


def test_customer_books(api, fuzz, crashes):
    add_supplier(api)
    add_product(api)
    for name, rows in takeover.BOOK.items():
        others = {other: rows for other, rows in takeover.BOOK.items() if other != name}
        fuzz("/takeovers?dryRun=true", f"{name}.csv", lines(*rows), beside=others)
    sheets = {name: [row.split(",") for row in rows] for name, rows in takeover.BOOK.items()}
    fuzz("/takeovers?dryRun=true", "book.xlsx", workbook(**sheets))
    crashes.assert_none()


def test_the_hubs_list(api, fuzz, crashes):
    add_household(api)
    rows = [f"{ean_of(n)},2026-01-{n:02},9999-12-31,Sample Grid,3x25A" for n in range(1, 20)]
    fuzz("/reconciliations", "hub.csv", lines("ean,from,to,grid_operator,capacity", *rows))
    crashes.assert_none()


def test_a_reader_that_crashes_is_caught(fuzz, crashes, monkeypatch):
    monkeypatch.setattr("kestrel.core.tables.sheets.UnreadableFile", IndexError)
    monkeypatch.setattr("kestrel.core.tables.layouts.UnknownLayout", IndexError)
    monkeypatch.setattr("kestrel.core.tables.dates.BadRow", IndexError)

    fuzz("/imports", "one.csv", lines("ean,interval_start,kwh", f"{EAN},2023-01-01 00:00,1"))

    with pytest.raises(pytest.fail.Exception, match="IndexError"):
        crashes.assert_none()
