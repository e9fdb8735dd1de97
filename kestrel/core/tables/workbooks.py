"""The sheets of an .xlsx workbook, which is measured before it is loaded."""

import re
import zipfile
import zlib
from collections.abc import Mapping
from functools import lru_cache, partial, reduce
from string import digits

from django.conf import settings
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from kestrel.core.tables.sheets import Rows, Sheet, UnreadableFile, check_height
from kestrel.core.uploads import MB, FileTooLarge, Upload
from kestrel.core.xml import BadXml, scan_xml

MOST_CELLS = 10_000_000
SHEET_PART = re.compile(r"\.xml$|worksheets[/\\][^/]+$", re.IGNORECASE)
DAMAGE = (zipfile.BadZipFile, zlib.error, BadXml, CalamineError, EOFError, OSError)


def is_workbook(upload: Upload) -> bool:
    return upload.rewound().read(4) == b"PK\x03\x04"


def workbook_sheets(upload: Upload) -> list[Sheet]:
    """The visible sheets that have anything on them."""
    try:
        _measure(upload)
        with CalamineWorkbook.from_filelike(upload.rewound()) as workbook:
            sheets = [
                workbook.get_sheet_by_name(each.name)
                for each in workbook.sheets_metadata
                if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet
            ]
    except (*DAMAGE, RuntimeError, ValueError) as error:
        raise UnreadableFile(
            f"The file cannot be read as an .xlsx workbook ({error}). Save it again."
        ) from None
    return [Sheet(each.name, each.height, "", partial(_rows, each)) for each in sheets if each.end]


def _rows(sheet: CalamineSheet) -> Rows:
    number = 0
    try:
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, cells
    except OverflowError:
        raise UnreadableFile(
            f"Row {number + 1} of sheet {sheet.name!r} has a number that is formatted as a time, "
            "and is too large for one."
        ) from None


def _measure(upload: Upload) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far out could take all memory."""
    limit = settings.KESTREL_MAX_WORKBOOK_MB
    with zipfile.ZipFile(upload.rewound()) as archive:
        if sum(part.file_size for part in archive.infolist()) > limit * MB:
            raise FileTooLarge(f"Unpacked, the workbook is larger than {limit} MB. Save it as CSV.")
        if "xl/workbook.xml" not in archive.namelist():
            raise zipfile.BadZipFile("it is another kind of archive")
        if damaged := archive.testzip():  # also catches a part that is larger than it claims
            raise zipfile.BadZipFile(f"{damaged} is damaged")
        cells = 0
        for name in archive.namelist():
            if SHEET_PART.search(name):
                extent = _Extent()
                with archive.open(name) as part:
                    scan_xml(part, extent.visit)
                check_height(extent.height - 1)
                cells += extent.height * extent.width
    if cells > MOST_CELLS:
        raise FileTooLarge(
            f"The workbook's sheets span more than {MOST_CELLS:,} cells. "
            "Delete the rows and columns beyond the table, or save it as CSV."
        )


class _Extent:
    """How far the cells with a value reach. A row or cell with no reference follows the last."""

    def __init__(self) -> None:
        self.row = self.column = self.height = self.width = 0

    def visit(self, tag: str, attributes: Mapping[str, str]) -> None:
        match tag.rpartition("}")[2]:
            case "c" if reference := attributes.get("r"):
                letters = reference.rstrip(digits)
                self.row, self.column = int(reference[len(letters) :]), _column(letters)
            case "c":
                self.column += 1
            case "row":
                self.row, self.column = int(attributes.get("r", self.row + 1)), 0
            case "v" | "is" | "f" if self.row > self.height or self.column > self.width:
                self.height, self.width = max(self.height, self.row), max(self.width, self.column)


@lru_cache
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError("a cell has no proper reference")
    return reduce(lambda number, letter: number * 26 + int(letter, 36) - 9, letters, 0)
