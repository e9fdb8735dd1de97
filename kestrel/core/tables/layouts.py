"""Recognising a table by its header, wherever that is on the sheet."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import count, islice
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
NTH = re.compile(r"(.*) #(\d+)")


class UnknownLayout(Refusal):
    pass


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Each column is what the code calls it, with the headings that it may have, joined by "|"."""

    name: str
    needs: Mapping[str, str]
    needs_one_of: Mapping[str, str] = field(default_factory=dict)
    may_have: Mapping[str, str] = field(default_factory=dict)
    # The headings of columns that are not read, and need no warning.
    ignores: Collection[str] = ()
    # Whether its maker writes 01/02/2026 for the first of February, if that is known.
    day_first: bool | None = None
    # The marks that are decimal in a number like 1.234, if that is known.
    decimal_marks: str = ""
    # Columns that say nothing of how the file writes numbers, though they may hold "2026.001".
    identifiers: Collection[str] = ()

    @cached_property
    def headings(self) -> dict[str, str]:
        return {
            key: column
            for column, headings in {**self.needs, **self.needs_one_of, **self.may_have}.items()
            for heading in headings.split("|")
            for key in keys_of(heading)
        }

    def columns(self, header: Sequence[Cell]) -> list[str | None]:
        """What each cell of a header stands for."""
        find = self.headings.get
        return [find(f"{key}#{nth}") or find(key) for key, nth in _numbered(tuple(header))]

    def known(self, cells: Sequence[Cell]) -> int:
        return sum(map(bool, self.columns(cells)))

    def lacks(self, header: Sequence[Cell]) -> list[str]:
        present = set(self.columns(header))
        lacking = [_first(self.needs[column]) for column in self.needs if column not in present]
        if self.needs_one_of and present.isdisjoint(self.needs_one_of):
            lacking.append(" or ".join(map(_first, self.needs_one_of.values())))
        return lacking


def keys_of(heading: str) -> list[str]:
    """Of several columns that are headed "Use", the second is "Use #2"."""
    nth = NTH.fullmatch(heading)
    return [keyword(heading), *([f"{keyword(nth[1])}#{nth[2]}"] if nth else [])]


def headings_in(header: Sequence[Cell]) -> list[str]:
    """As a layout names each of these columns; empty for one that it cannot name."""
    numbered = _numbered(tuple(header))
    repeated = {key for key, nth in numbered if nth > 1}
    texts = ("".join(filter(str.isprintable, " ".join(str(cell).split()))) for cell in header)
    return [
        key and (f"{text} #{nth}" if key in repeated else text)
        for text, (key, nth) in zip(texts, numbered, strict=True)
    ]


def headed(*columns: str) -> dict[str, str]:
    """Columns that the code calls by their (first) heading."""
    return {_first(headings): headings for headings in columns}


AnyLayout = TypeVar("AnyLayout", bound=Layout)
# Picks one of the layouts that match a header.
Choose = Callable[[list[AnyLayout], Sequence[Cell]], AnyLayout]


def read_tables(
    upload: Upload,
    layouts: Sequence[AnyLayout],
    *,
    every_sheet: bool = False,
    loaded: Loaded | None = None,
    choose: Choose[AnyLayout] = lambda matching, header: matching[0],
) -> list[tuple[AnyLayout, Table]]:
    """A CSV file's table, or that of each sheet with a known header.

    With `every_sheet`, a sheet that has some of a layout's columns is refused, and not skipped.
    """
    if not is_zip(upload):
        sheets = csv_sheets(upload)
        for sheet in sheets:
            if table := _recognise(sheet, layouts, choose):
                return [table]
        raise UnknownLayout(_what_is_needed(sheets, layouts))
    sheets, found = workbook_sheets(upload, loaded or Loaded()), []
    for sheet in sheets:
        if table := _recognise(sheet, layouts, choose):
            found.append(table)
        elif every_sheet and any(x.known(row) > 1 for x in layouts for _, row in top_of(sheet)):
            raise UnknownLayout(f"Sheet {sheet.name!r}: {_what_is_needed([sheet], layouts)}")
    if not found:
        raise UnknownLayout(_what_is_needed(sheets, layouts))
    return found


def _first(headings: str) -> str:
    return headings.partition("|")[0]


def top_of(sheet: Sheet) -> list[tuple[int, Sequence[Cell]]]:
    rows = islice(sheet.rows(), HEADER_WITHIN_ROWS)
    return [(number, cells[:MOST_COLUMNS]) for number, cells in rows]


@lru_cache(HEADER_WITHIN_ROWS)
def _numbered(header: tuple[Cell, ...]) -> list[tuple[str, int]]:
    seen = defaultdict[str, Iterator[int]](lambda: count(1))
    return [(key, next(seen[key])) for key in map(keyword, header)]


def _recognise(
    sheet: Sheet, layouts: Sequence[AnyLayout], choose: Choose[AnyLayout]
) -> tuple[AnyLayout, Table] | None:
    for number, cells in top_of(sheet):
        if matching := [layout for layout in layouts if not layout.lacks(cells)]:
            layout = choose(matching, cells)
            return layout, _table(sheet, number, cells, layout)
    return None


def _table(sheet: Sheet, number: int, header: Sequence[Cell], layout: Layout) -> Table:
    columns = layout.columns(header)
    ignored = {key.partition("#")[0] for heading in layout.ignores for key in keys_of(heading)}
    if twice := next((c for c in columns if c and columns.count(c) > 1), None):
        raise UnknownLayout(f"Row {number} has two columns for {twice}. Remove one.")
    return Table(
        sheet,
        number,
        header,
        [
            column or (f"ignored {n}" if keyword(cell) in ignored else None)
            for n, (column, cell) in enumerate(zip(columns, header, strict=True))
        ],
        day_first=layout.day_first,
        decimal_marks=layout.decimal_marks,
        identifiers=layout.identifiers,
    )


def _what_is_needed(sheets: list[Sheet], layouts: Sequence[Layout]) -> str:
    rows = [
        [cell for cell in cells if str(cell).strip()]
        for sheet in sheets
        for _, cells in top_of(sheet)
    ]
    header = max(rows, key=lambda r: (max(x.known(r) for x in layouts), len(r)), default=[])
    nearest, *others = sorted(layouts, key=lambda layout: -layout.known(header))
    sentences = [f"The columns found are {', '.join(map(shown, header[:30])) or 'empty'}."]
    if nearest.known(header):
        lacking = nearest.lacks(header)
        sentences.append(f"To be read as {nearest.name}, it lacks: {', '.join(lacking)}.")
    needs = [f"for {each.name}: {', '.join(each.lacks([]))}" for each in [nearest, *others[:7]]]
    return " ".join([*sentences, f"The columns needed are, {'; '.join(needs)}."])
