"""CSV for people to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import chain, islice, repeat

from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.formats import get_format
from django.utils.http import content_disposition_header

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
ROWS_AT_ONCE = 500


def csv_lines(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, decimal_mark: str = "."
) -> Iterator[str]:
    """Pass numbers as numbers: text that a spreadsheet would run gets a leading apostrophe."""
    remaining, separator = chain([header], rows), ";" if decimal_mark == "," else ","
    while some := [
        map(_cell, row, repeat(decimal_mark)) for row in islice(remaining, ROWS_AT_ONCE)
    ]:
        csv.writer(lines := io.StringIO(), delimiter=separator).writerows(some)
        yield lines.getvalue()


def csv_download(
    filename: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> StreamingHttpResponse:
    return _download(filename, csv_lines(header, rows))


def local_csv_download(
    filename: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> StreamingHttpResponse:
    """As a spreadsheet in the active language opens it; Excel needs the mark to read UTF-8."""
    lines = csv_lines(header, rows, decimal_mark=get_format("DECIMAL_SEPARATOR"))
    return _download(filename, chain(["\N{BYTE ORDER MARK}"], lines))


def _download(filename: str, lines: Iterable[str]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        lines,
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, filename)},
    )


def _cell(value: object, decimal_mark: str) -> object:
    match value:
        case str():
            return f"'{value}" if value.startswith(FORMULA_STARTS) else value
        case Decimal():
            return f"{value:f}".replace(".", decimal_mark)
        case datetime():
            return timezone.localtime(value).isoformat()
    return value
