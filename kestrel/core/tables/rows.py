"""A recognised table and its rows."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache, partial
from itertools import islice
from typing import TypeVar

from django.utils import timezone

from kestrel.core.tables import cells, dates, numbers
from kestrel.core.tables.cells import BadRow, Cell, keyword, shown
from kestrel.core.tables.sheets import Sheet

Value = TypeVar("Value")

BLANKS = frozenset(["", "-"])
TOTAL = re.compile(r"\s*(?:grand |sub|eind)?(?:totals?|totaal|totalen|sum|som):?\s*|```.*", re.I)
UNITS = frozenset(["", "kwh", "m3", "eur", "eurmwh"])
FLAGS = {
    **dict.fromkeys(["true", "yes", "y", "1", "waar", "ja", "j"], True),
    **dict.fromkeys(["false", "no", "n", "0", "onwaar", "nee"], False),
}

# A file repeats the same few thousand times and values, so each spelling is read once.
remembered = partial(lru_cache, maxsize=2**16, typed=True)
_keyword = remembered()(keyword)
_time_of_day = remembered()(dates.time_of_day)


class Table:
    """Iterates over the rows below the header, less empty ones, totals and repeated headers."""

    def __init__(
        self,
        sheet: Sheet,
        header_row: int,
        header: Sequence[Cell],
        columns: Sequence[str | None],
        *,
        day_first: bool | None,
        decimal_marks: str,
        identifiers: Collection[str],
    ) -> None:
        self.sheet, self.header_row, self.header = sheet, header_row, header
        self.positions = {column: n for n, column in enumerate(columns) if column}
        self._telling = [n for column, n in self.positions.items() if column not in identifiers]
        self.width = max(n for n, heading in enumerate(header, 1) if str(heading).strip())
        self.unknown_columns = [
            shown(heading)
            for heading, column in zip(header, columns, strict=True)
            if keyword(heading) and not column
        ]
        # These two read the whole file, and only when a cell could mean two things.
        marks = {"usual": sheet.usual_decimal_mark, "declared": decimal_marks}
        is_decimal = cache(lambda mark: numbers.marks_decimals(mark, self._cells, **marks))
        in_order = cache(
            lambda mark: dates.days_come_first(mark, self._cells(), declared=day_first)
        )
        self.read_number = remembered()(partial(numbers.read_number, is_decimal=is_decimal))
        self.read_moment = remembered()(partial(dates.read_moment, day_first=in_order))

    def __contains__(self, column: str) -> bool:
        return column in self.positions

    def __iter__(self) -> Iterator["Row"]:
        for number, row in islice(self.sheet.rows(), self.header_row, None):
            starts_with_digit = row and str(row[0])[:1].isdigit()  # as nearly every row does
            if starts_with_digit or not self._is_decoration(row):
                yield Row(self, number, row)

    def heading(self, column: str) -> str:
        """As the file spells it."""
        spelt = str(self.header[self.positions[column]]) if column in self else column
        return "".join(filter(str.isprintable, spelt)).strip()[:80]

    def place(self, row: int) -> str:
        return f"Row {row} of sheet {self.sheet.name!r}" if self.sheet.name else f"Row {row}"

    def _is_decoration(self, row: Sequence[Cell]) -> bool:
        first = next((cell for cell in row if cell != "" and not str(cell).isspace()), None)
        if first is None:
            return True
        if not isinstance(first, str) or first[0].isdigit():
            return False
        headings = [_keyword(cell) for cell in row]
        return bool(
            TOTAL.fullmatch(first)
            or UNITS.issuperset(headings)
            or headings == [_keyword(cell) for cell in self.header]
        )

    def _cells(self) -> Iterator[Cell]:
        return (row.cells[n] for row in self for n in self._telling if n < len(row.cells))


class Row:
    """A column that the file does not have reads as an empty cell."""

    __slots__ = ("cells", "number", "table")

    def __init__(self, table: Table, number: int, cells: Sequence[Cell]) -> None:
        self.table, self.number, self.cells = table, number, cells

    def check_width(self) -> None:
        """Cells beyond the header mean that the others have shifted."""
        beyond = self.cells[self.table.width :]
        if beyond and not self.table.sheet.name and any(str(cell).strip() for cell in beyond):
            raise BadRow(
                f"it has {len(self.cells)} cells and the header has {self.table.width}. "
                "Put quotes round a cell with the separator in it, such as a decimal comma."
            )

    def has(self, column: str) -> bool:
        cell = self._cell(column)
        return not isinstance(cell, str) or cell.strip() not in BLANKS

    def text(self, column: str) -> str:
        return self._read(column, cells.read_text)

    def code(self, column: str) -> str:
        return self._read(column, cells.read_code)

    def ean(self, column: str) -> str:
        return self._read(column, cells.read_ean)

    def decimal(self, column: str, unit: str = "") -> Decimal:
        return self._read(column, self.table.read_number, unit)

    def moment(self, column: str, time_column: str = "", *, is_end: bool = False) -> datetime:
        """Naive unless the file gives an offset; see `instants`."""
        read = self.table.read_moment
        if not time_column:
            return self._read(column, read, is_end)
        day = self.day(column)
        return self._read(time_column, lambda time: read(f"{day} {_time_of_day(time)}", is_end))

    def shows_time(self, column: str) -> bool:
        return ":" in str(self._cell(column))

    def day(self, column: str) -> date:
        moment = self.moment(column)
        return timezone.localdate(moment) if moment.tzinfo else moment.date()

    def choice(self, column: str, choices: Mapping[str, Value]) -> Value:
        """The keys are in lower case, without spaces or punctuation; "" stands for empty."""
        if column not in self.table.positions and "" in choices:
            return choices[""]
        cell = self._cell(column)
        try:
            return choices[_keyword(int(cell) if cell in (0, 1) else cell)]  # type: ignore[arg-type]
        except KeyError:
            known = ", ".join(filter(None, choices))
            raise BadRow(
                f"{self.table.heading(column)}: {shown(cell)} is not one of {known}."
            ) from None

    def flag(self, column: str) -> bool:
        return self.choice(column, FLAGS)

    def _cell(self, column: str) -> Cell:
        position = self.table.positions.get(column)
        return "" if position is None or position >= len(self.cells) else self.cells[position]

    def _read(self, column: str, read: Callable[..., Value], *options: object) -> Value:
        try:
            return read(self._cell(column), *options)
        except BadRow as refusal:
            raise type(refusal)(f"{self.table.heading(column)}: {refusal}") from None
