"""CSV and workbooks, for people to open in a spreadsheet."""

import csv
import io
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import chain, islice, repeat
from typing import IO, Literal

import xlsxwriter
from django.http import FileResponse, StreamingHttpResponse
from django.utils import timezone
from django.utils.formats import get_format

from kestrel.core.downloads import streamed_download
from kestrel.core.limits import EXPORTED_ROWS
from kestrel.core.refusals import TooLarge

Format = Literal["csv", "xlsx"]

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
ROWS_AT_ONCE = 500


class TooManyRows(TooLarge):
    pass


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


def write_workbook(
    file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = ""
) -> None:
    """Text is never a formula, a link or a number. Instants go in as text: a cell has no offset."""
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet(title or None)
        sheet.set_column(0, len(header) - 1, 26)
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(chain([header], rows)):
            EXPORTED_ROWS.check(number, TooManyRows)
            for column, cell in enumerate(row):
                if isinstance(cell, datetime):
                    sheet.write_string(number, column, timezone.localtime(cell).isoformat())
                elif isinstance(cell, str):
                    sheet.write_string(number, column, cell)
                elif cell is not None:
                    sheet.write_number(number, column, cell)


def workbook_download(
    filename: str, header: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = ""
) -> FileResponse:
    file = tempfile.SpooledTemporaryFile(max_size=2**24)  # noqa: SIM115
    write_workbook(file, header, rows, title=title)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=filename)


def _download(filename: str, lines: Iterable[str]) -> StreamingHttpResponse:
    return streamed_download(filename, lines, "text/csv; charset=utf-8")


def _cell(value: object, decimal_mark: str) -> object:
    match value:
        case str():
            return f"'{value}" if value.startswith(FORMULA_STARTS) else value
        case Decimal():
            return f"{value:f}".replace(".", decimal_mark)
        case datetime():
            return timezone.localtime(value).isoformat()
    return value
