"""A file as numbered rows of cells, before anything is known about its columns."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from kestrel.core import limits
from kestrel.core.refusals import Refusal
from kestrel.core.tables.cells import Cell
from kestrel.core.uploads import Upload, count_in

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


def csv_sheets(upload: Upload) -> list[Sheet]:
    """The file as each separator would have it. Only the right one shows a known header."""
    height = max(count_in(upload.rewound(), b"\n", b"\r"))
    limits.ROWS.check(height - 1)
    return [
        Sheet("", height, mark, partial(_csv_rows, upload, separator))
        for separator, mark in SEPARATORS.items()
    ]


def _csv_rows(upload: Upload, separator: str) -> Rows:
    text = io.TextIOWrapper(upload.reader(), "utf-8-sig", newline="")
    most, length, number = limits.ROW_LENGTH.most, 0, 0

    def lines() -> Iterator[str]:
        nonlocal length  # of the row so far, which may have several lines
        while line := text.readline(most + 1):
            if (length := length + len(line)) > most:
                raise limits.FileTooLarge(f"Row {number + 1}: {limits.ROW_LENGTH}")
            yield line
        yield "\n"  # ends up in a cell only when a quote was never closed

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    cells: list[str] = []
    try:
        for number, cells in enumerate(reader, 1):
            length = 0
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
