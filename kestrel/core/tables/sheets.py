"""A file as numbered rows of cells, before anything is known about its columns."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from django.conf import settings

from kestrel.core.refusals import Refusal
from kestrel.core.tables.cells import Cell
from kestrel.core.uploads import MB, FileTooLarge, Upload

# Each separator, with the decimal mark that usually goes with it.
SEPARATORS = {",": ".", ";": ",", "\t": "", "|": ""}

Rows = Iterator[tuple[int, Sequence[Cell]]]


class UnreadableFile(Refusal):
    pass


@dataclass(frozen=True)
class Sheet:
    name: str
    height: int
    usual_decimal_mark: str
    # Starts from the top at every call, also while an earlier call is still being read.
    rows: Callable[[], Rows]


def check_height(rows: int) -> None:
    if rows > settings.KESTREL_MAX_FILE_ROWS:
        raise FileTooLarge(
            f"The file has more than {settings.KESTREL_MAX_FILE_ROWS:,} rows. Split it."
        )


def csv_sheets(upload: Upload) -> list[Sheet]:
    """The file as each separator would have it. Only the right one shows a known header."""
    file, feeds, returns = upload.rewound(), 0, 0
    while chunk := file.read(MB):
        feeds, returns = feeds + chunk.count(b"\n"), returns + chunk.count(b"\r")
        check_height(max(feeds, returns) - 1)
    return [
        Sheet("", max(feeds, returns), mark, partial(_csv_rows, upload, separator))
        for separator, mark in SEPARATORS.items()
    ]


def _csv_rows(upload: Upload, separator: str) -> Rows:
    text = io.TextIOWrapper(upload.reader(), "utf-8-sig", newline="")
    # The empty last line ends up in a cell only when a quote was never closed.
    reader = csv.reader(chain(text, ["\n"]), delimiter=separator, skipinitialspace=True)
    number = 0
    cells: list[str] = []
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except UnicodeDecodeError:
        raise UnreadableFile(
            "The file is neither UTF-8 text nor an .xlsx workbook. "
            'In a spreadsheet, save it as "CSV UTF-8" or as .xlsx.'
        ) from None
    except csv.Error as error:
        raise UnreadableFile(
            f"Row {number + 1} cannot be read ({error}). Is a quote left open in it?"
        ) from None
    if cells:
        raise UnreadableFile(f"Row {number} opens a quote that is never closed.")
