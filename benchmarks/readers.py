"""Time and memory of each reader, over HTTP, at its usual size and at ten times that.

Each upload gets a database and a `kestrel serve` of its own, without a worker.
"""

import io
import sys
import time
import zipfile
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta

import msgspec
import urllib3
import xlsxwriter
from fastcrc import crc16

from benchmarks.book import IBAN, set_up_supplier
from benchmarks.fleet import ADDRESS, Group
from benchmarks.harness import database, report, scale, serving

START = datetime(2016, 1, 1, tzinfo=UTC)
[EAN] = Group(range(1)).eans
LEAST_MB = 10  # a smaller rise is mostly the allocator's


def quarters(count: int) -> Iterator[datetime]:
    return (START + timedelta(minutes=15 * number) for number in range(count))


def readings(count: int) -> bytes:
    day = {"intervalStart": START, "kwh": [0.125] * 96}
    return msgspec.json.encode([day | {"ean": ean} for ean in Group(range(count)).eans])


def customers(count: int) -> bytes:
    form = {"name": "Sample", "email": "s@example.com", "address": ADDRESS}
    return msgspec.json.encode([form | {"id": f"C-{number}"} for number in range(count)])


def table(count: int) -> bytes:
    return "".join(["interval_start,kwh\n", *(f"{at},0.125\n" for at in quarters(count))]).encode()


def workbook(count: int) -> bytes:
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["interval_start", "kwh"])
        for row, at in enumerate(quarters(count), 1):
            sheet.write_row(row, 0, [str(at), 0.125])
    return file.getvalue()


def telegrams(count: int) -> bytes:
    bodies = (
        f"/XMP5\r\n\r\n0-0:1.0.0({at:%y%m%d%H%M%S}W)\r\n"
        f"1-0:1.8.0({number / 8:.3f}*kWh)\r\n!".encode()
        for number, at in enumerate(quarters(count))
    )
    return b"".join(b"%s%04X\r\n" % (body, crc16.arc(body)) for body in bodies)


def statement(count: int, number: int = 0) -> bytes:
    day = date(2025, 1, 2) + timedelta(days=number)
    entries = "".join(
        f'<Ntry><Amt Ccy="EUR">1.00</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts>BOOK</Sts>'
        f"<BookgDt><Dt>{day}</Dt></BookgDt><AcctSvcrRef>{number}-{each}</AcctSvcrRef></Ntry>"
        for each in range(count)
    )
    inside = f"<Id>{number}</Id><Acct><Id><IBAN>{IBAN}</IBAN></Id></Acct>{entries}"
    return f"<Document><BkToCstmrStmt><Stmt>{inside}</Stmt></BkToCstmrStmt></Document>".encode()


def statements(count: int) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(count):
            archive.writestr(f"{number:04}.xml", statement(50, number))
    return file.getvalue()


# What is counted, its usual number, what makes that many, and where it goes.
READERS: list[tuple[str, int, Callable[[int], bytes], str]] = [
    ("meters' days in JSON", 1000, readings, "/readings"),
    ("customers in JSON", 1000, customers, "/customers"),
    ("rows of CSV", 35_000, table, f"/imports?ean={EAN}"),
    ("rows of a workbook", 35_000, workbook, f"/imports?ean={EAN}"),
    ("P1 telegrams", 3000, telegrams, f"/telegrams?ean={EAN}"),
    ("entries in XML", 2500, statement, "/bank-statements"),
    ("daily statements in a zip", 30, statements, "/bank-statements"),
]


def measure(path: str, body: bytes) -> tuple[float, float]:
    """Seconds, and the rise of the peak in megabytes. Files go as a multipart form."""
    with database() as url, serving(url, "--no-worker") as kestrel:
        set_up_supplier(since=date(2025, 1, 1))
        headers, kind = {"Authorization": f"Bearer {kestrel.token}"}, "application/json"
        if not body.startswith(b"["):
            body, kind = urllib3.encode_multipart_formdata({"file": ("file", body)})
        urllib3.request("GET", f"{kestrel.url}/api/v1/status", headers=headers)
        before, began = kestrel.peak_mb(), time.perf_counter()
        answer = urllib3.request(
            "POST",
            f"{kestrel.url}/api/v1{path}",
            body=body,
            headers=headers | {"Content-Type": kind},
            timeout=None,
        )
        if answer.status not in (200, 201):
            sys.exit(f"{path} got {answer.status}: {answer.data[:500]!r}")
        return time.perf_counter() - began, kestrel.peak_mb() - before


def main() -> None:
    share = min(scale(), 1)  # ten times the usual size is close to some limits already
    for what, usual, make, path in READERS:
        count = round(usual * share)
        (seconds, megabytes), larger = (measure(path, make(n)) for n in (count, 10 * count))
        report(f"{count:,} {what}", seconds, "s")
        report("  more memory", megabytes, "MB")
        report("  ten times as many take", larger[0] / seconds, "x the time", at_most=13)
        report("  and", larger[1] / max(megabytes, LEAST_MB), "x the memory", at_most=13)


if __name__ == "__main__":
    main()
