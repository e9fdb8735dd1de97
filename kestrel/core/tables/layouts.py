"""Recognising a table by its header, wherever that is on the sheet."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import TypeVar

from kestrel.core.refusals import Refusal
from kestrel.core.tables.cells import Cell, keyword, shown
from kestrel.core.tables.rows import Table
from kestrel.core.tables.sheets import Sheet, csv_sheets
from kestrel.core.tables.workbooks import Loaded, workbook_sheets
from kestrel.core.uploads import Upload
from kestrel.core.zips import is_zip

HEADER_WITHIN_ROWS = 50
MOST_COLUMNS = 500


class UnknownLayout(Refusal):
    pass


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Each column is what the code calls it, with the headings that it may have, joined by "|"."""

    name: str
    needs: Mapping[str, str]
    needs_one_of: Mapping[str, str] = field(default_factory=dict)
    may_have: Mapping[str, str] = field(default_factory=dict)
    # Whether its maker is known to write 01/02/2026 for the first of February.
    day_first: bool = False
    # Columns that say nothing of how the file writes numbers, though they may hold "2026.001".
    identifiers: Collection[str] = ()

    @cached_property
    def headings(self) -> dict[str, str]:
        return {
            keyword(heading): column
            for column, headings in {**self.needs, **self.needs_one_of, **self.may_have}.items()
            for heading in headings.split("|")
        }

    def known(self, cells: Sequence[Cell]) -> int:
        return sum(keyword(cell) in self.headings for cell in cells)

    def lacks(self, header: Sequence[str]) -> list[str]:
        present = {self.headings.get(heading) for heading in header}
        lacking = [_first(self.needs[column]) for column in self.needs if column not in present]
        if self.needs_one_of and present.isdisjoint(self.needs_one_of):
            lacking.append(" or ".join(map(_first, self.needs_one_of.values())))
        return lacking


def headed(*columns: str) -> dict[str, str]:
    """Columns that the code calls by their (first) heading."""
    return {_first(headings): headings for headings in columns}


AnyLayout = TypeVar("AnyLayout", bound=Layout)


def read_tables(
    upload: Upload,
    layouts: Sequence[AnyLayout],
    *,
    every_sheet: bool = False,
    loaded: Loaded | None = None,
) -> list[tuple[AnyLayout, Table]]:
    """A CSV file's table, or that of each sheet with a known header. The first layout wins.

    With `every_sheet`, a sheet that has some of a layout's columns is refused, and not skipped.
    """
    if not is_zip(upload):
        sheets = csv_sheets(upload)
        for sheet in sheets:
            if table := _recognise(sheet, layouts):
                return [table]
        raise UnknownLayout(_what_is_needed(sheets, layouts))
    sheets, found = workbook_sheets(upload, loaded or Loaded()), []
    for sheet in sheets:
        if table := _recognise(sheet, layouts):
            found.append(table)
        elif every_sheet and any(x.known(row) > 1 for x in layouts for _, row in _top(sheet)):
            raise UnknownLayout(f"Sheet {sheet.name!r}: {_what_is_needed([sheet], layouts)}")
    if not found:
        raise UnknownLayout(_what_is_needed(sheets, layouts))
    return found


def _first(headings: str) -> str:
    return headings.partition("|")[0]


def _top(sheet: Sheet) -> list[tuple[int, Sequence[Cell]]]:
    rows = islice(sheet.rows(), HEADER_WITHIN_ROWS)
    return [(number, cells[:MOST_COLUMNS]) for number, cells in rows]


def _recognise(sheet: Sheet, layouts: Sequence[AnyLayout]) -> tuple[AnyLayout, Table] | None:
    for number, cells in _top(sheet):
        header = [keyword(cell) for cell in cells]
        for layout in layouts:
            if not layout.lacks(header):
                columns = [layout.headings.get(heading) for heading in header]
                if twice := next((c for c in columns if c and columns.count(c) > 1), None):
                    raise UnknownLayout(f"Row {number} has two columns for {twice}. Remove one.")
                return layout, Table(
                    sheet,
                    number,
                    cells,
                    columns,
                    day_first=layout.day_first,
                    identifiers=layout.identifiers,
                )
    return None


def _what_is_needed(sheets: list[Sheet], layouts: Sequence[Layout]) -> str:
    rows = [
        [cell for cell in cells if str(cell).strip()]
        for sheet in sheets
        for _, cells in _top(sheet)
    ]
    header = max(rows, key=lambda r: (max(x.known(r) for x in layouts), len(r)), default=[])
    nearest, *others = sorted(layouts, key=lambda layout: -layout.known(header))
    sentences = [f"The columns found are {', '.join(map(shown, header[:30])) or 'empty'}."]
    if nearest.known(header):
        lacking = nearest.lacks([keyword(cell) for cell in header])
        sentences.append(f"To be read as {nearest.name}, it lacks: {', '.join(lacking)}.")
    needs = [f"for {each.name}: {', '.join(each.lacks([]))}" for each in [nearest, *others]]
    return " ".join([*sentences, f"The columns needed are, {'; '.join(needs)}."])
