"""The top of a table whose layout is not known, for someone to say what its columns are."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

from kestrel.core.tables import dates
from kestrel.core.tables.cells import BadRow, Cell
from kestrel.core.tables.layouts import headings_in, top_of
from kestrel.core.tables.rows import BLANKS, Table
from kestrel.core.tables.sheets import Sheet, UnreadableFile, csv_sheets
from kestrel.core.tables.workbooks import Loaded, workbook_sheets
from kestrel.core.uploads import Upload
from kestrel.core.zips import is_zip

LOOKED_AT = 200  # rows
HEADING = re.compile(r"[^\W\d]|^\s*\d\.\d\.\d\s*$")  # a letter, or a register such as 1.8.1


@dataclass(frozen=True)
class Sample:
    sheet_names: list[str]  # none for CSV
    table: Table  # whose columns are called by their position
    first_rows: list[tuple[int, Sequence[Cell]]]

    @property
    def headings(self) -> list[str]:
        return headings_in(self.table.header)[: self.table.width]

    def cells(self, position: int, *, whole_file: bool = False) -> Iterator[Cell]:
        """Those of one column that have something in them."""
        rows = (x.cells for x in self.table) if whole_file else (x for _, x in self.first_rows)
        cells = (row[position] for row in rows if position < len(row))
        return (cell for cell in cells if str(cell).strip() not in BLANKS)

    def has_year_last(self, position: int) -> bool:
        return any(dates.YEAR_LAST.match(str(cell).strip()) for cell in self.cells(position))

    def has_times(self, position: int) -> bool:
        return any(":" in str(cell) for cell in self.cells(position))

    def has_offsets(self, position: int) -> bool:
        read = partial(dates.read_moment, day_first=lambda separator: True)
        with suppress(BadRow):
            return all(read(cell).tzinfo for cell in self.cells(position))
        return False


def sample_of(upload: Upload, *, sheet: str = "", header_row: int | None = None) -> Sample:
    """Unless it is given, the header is the first row with the most words."""
    sheets = workbook_sheets(upload, Loaded()) if is_zip(upload) else csv_sheets(upload)
    rows: list[tuple[Sheet, int, Sequence[Cell]]] = []
    for each in [x for x in sheets if x.name == sheet] or sheets:
        with suppress(UnreadableFile):  # as a CSV file may be with the wrong separator
            rows += [(each, number, cells) for number, cells in top_of(each) if _words(cells)]
    rows = [row for row in rows if row[1] == header_row] or rows
    if not rows or _words(max(rows, key=lambda row: _words(row[2]))[2]) < 2:
        raise UnreadableFile("The file has no row with the headings of two or more columns.")
    found, number, header = max(rows, key=lambda row: _words(row[2]))
    columns = list(map(str, range(len(header))))
    table = Table(found, number, header, columns, day_first=None, decimal_marks="", identifiers=())
    first_rows = [(row.number, row.cells) for row in islice(table, LOOKED_AT)]
    return Sample([each.name for each in sheets if each.name], table, first_rows)


def _words(cells: Sequence[Cell]) -> int:
    return sum(isinstance(cell, str) and bool(HEADING.search(cell)) for cell in cells)
