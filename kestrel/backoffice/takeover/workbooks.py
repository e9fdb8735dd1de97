"""Workbooks to fill in: an empty book, and the rows that a takeover left out."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal

import xlsxwriter

from apps.metering.files import operations as meter_files
from kestrel.backoffice.takeover import layouts
from kestrel.backoffice.takeover.book import Book, Part
from kestrel.core.tables import BadRow, Layout, Row, keyword

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

Sheet = tuple[Layout, Sequence[str], Iterable[Sequence[object]]]


def template() -> bytes:
    registers = [each for each in meter_files.OWN_LAYOUTS if "read_at" in each.needs]
    tables = [layouts.CUSTOMERS, layouts.CONNECTIONS, layouts.CONTRACTS, *registers]
    tables += [
        layouts.EXTRAS,
        layouts.OPEN_ITEMS,
        layouts.LOSSES,
        layouts.SHARES,
        layouts.FUEL_MIXES,
        layouts.CONTROL_TOTALS,
    ]
    return _workbook((layout, _header(layout), []) for layout in tables)


def left_out(book: Book) -> bytes:
    """With what is wrong in a last column, which a takeover does not read."""
    return _workbook(sheet for part in book.parts for sheet in _left_out_of(book, part))


def _header(layout: Layout) -> list[str]:
    columns = {**layout.needs, **layout.needs_one_of, **layout.may_have}
    return sorted((each.partition("|")[0] for each in columns.values()), key=lambda x: x != "ean")


def _left_out_of(book: Book, part: Part) -> Iterator[Sheet]:
    if part.has_readings and not part.problems:
        return
    table = part.table
    kept = [at for at in range(table.width) if keyword(table.header[at]) != layouts.PROBLEM]
    column_at = {at: column for column, at in table.positions.items()}
    rows = [
        [
            *(_cell(row, at, column_at.get(at, "")) for at in kept),
            # Cells beyond the header are the fault itself, and must not get lost.
            " ".join(
                [part.problems.get(row.number, ""), *map(str, row.cells[table.width :])]
            ).strip(),
        ]
        for row in table
        if book.leaves_out(part, row)
    ]
    if rows:
        yield part.layout, [*(str(table.header[at]) for at in kept), layouts.PROBLEM], rows


def _cell(row: Row, at: int, column: str) -> object:
    """Dates and numbers are spelt so that they mean the same without the file's other rows."""
    with suppress(BadRow):
        if row.has(column):
            if column in layouts.NUMBERS:
                return row.decimal(column, layouts.NUMBERS[column])
            if column in layouts.DATES:
                return row.day(column).isoformat()
            return row.moment(column).isoformat() if column in layouts.MOMENTS else row.text(column)
    return str(row.cells[at]) if at < len(row.cells) else ""


def _workbook(sheets: Iterable[Sheet]) -> bytes:
    file = io.BytesIO()
    as_typed = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with xlsxwriter.Workbook(file, as_typed) as workbook:
        # A spreadsheet would round an EAN, and drop the zeros before an id.
        text, bold = (workbook.add_format(each) for each in ({"num_format": "@"}, {"bold": True}))
        for number, (layout, header, rows) in enumerate(sheets, 1):
            sheet = workbook.add_worksheet(f"{number} {layout.name}"[:31])
            sheet.freeze_panes(1, 0)
            for at, heading in enumerate(header):
                column = layout.headings.get(keyword(heading), "")
                is_text = column not in {*layouts.NUMBERS, *layouts.DATES, *layouts.MOMENTS}
                width = 80 if heading == layouts.PROBLEM else 22
                sheet.set_column(at, at, width, text if is_text else None)
                sheet.write_string(0, at, heading, bold if column in layout.needs else None)
            for at, row in enumerate(rows, 1):
                sheet.write_row(at, 0, [float(x) if isinstance(x, Decimal) else x for x in row])
    return file.getvalue()
