"""The sheets of an .xlsx workbook, which is measured before it is loaded."""

import re
from array import array
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from string import digits
from zipfile import BadZipFile, ZipFile

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from kestrel.core import limits
from kestrel.core.tables.sheets import Rows, Sheet, UnreadableFile
from kestrel.core.uploads import Upload, count_in
from kestrel.core.xml import BadXml, scan_xml
from kestrel.core.zips import DAMAGE, open_zip

XML_PART = re.compile(r"\.xml$|\.rels$|worksheets[/\\](?!.*\.bin$).*[^/\\]$", re.IGNORECASE)
OTHER_FORMATS = {"content.xml", "xl/workbook.bin"}


@dataclass
class Loaded:
    """Workbooks that are held in memory together share the limits of one."""

    cells: int = 0
    text_bytes: int = 0
    unpacked_bytes: int = 0


def workbook_sheets(upload: Upload, loaded: Loaded) -> list[Sheet]:
    """The visible sheets that have anything on them."""
    try:
        with open_zip(upload) as archive:
            _measure(archive, loaded)
        with CalamineWorkbook.from_filelike(upload.rewound()) as workbook:
            sheets = [
                workbook.get_sheet_by_name(each.name)
                for each in workbook.sheets_metadata
                if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet
            ]
    except (*DAMAGE, BadXml, CalamineError, OSError) as error:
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


def _measure(archive: ZipFile, loaded: Loaded) -> None:
    """A sheet is loaded as a full rectangle, with a copy of a shared text in each cell that has it.

    So one stray cell far out, or one long text in many cells, could take all memory.
    """
    names = archive.namelist()
    if "xl/workbook.xml" not in names or OTHER_FORMATS & {name.lower() for name in names}:
        raise BadZipFile("it is another kind of archive")
    loaded.unpacked_bytes += sum(part.file_size for part in archive.infolist())
    limits.ZIP_BYTES.check(loaded.unpacked_bytes)
    if damaged := archive.testzip():  # also catches a part that is larger than it claims
        raise BadZipFile(f"{damaged} is damaged")
    parts = [part for part in archive.infolist() if XML_PART.search(part.filename)]
    elements = 0
    for part in parts:
        with archive.open(part) as file:
            tags, closing_tags = count_in(file, b"<", b"</")
        limits.WORKBOOK_ELEMENTS.check(elements := elements + tags - closing_tags)
    contents = _Contents(loaded)
    for part in parts:
        with archive.open(part) as file:
            scan_xml(file, contents)
    contents.check()


class _Contents:
    """Counts what the parts hold. A row or cell with no reference follows the last."""

    def __init__(self, loaded: Loaded) -> None:
        self.loaded = loaded
        self.row = self.column = self.height = self.width = 0
        self.is_shared, self.inside, self.text = False, "", ""
        self.lengths, self.uses = array("I"), array("I")  # of the shared texts
        self.sheets: list[str] = []  # each names a link, and that a part
        self.links: set[tuple[str, str]] = set()

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._note_use()
        match tag.rpartition("}")[2]:
            case "c":
                self.is_shared, self.column = attributes.get("t") == "s", self.column + 1
                if reference := attributes.get("r"):
                    letters = reference.rstrip(digits)
                    self.row, self.column = int(reference[len(letters) :]), _column(letters)
            case "v" | "is" | "f" as name:
                self.inside = "use" if self.is_shared and name == "v" else ""
                if self.row > self.height or self.column > self.width:
                    self._grow()
            case "row":
                self.row, self.column = int(attributes.get("r", self.row + 1)), 0
            case "si":
                self.inside = "shared"
                self.lengths.append(0)
            case "sst" if self.lengths:
                raise BadZipFile("it has two tables of texts")
            case "sheet":
                self.sheets += [id for name, id in attributes.items() if name.endswith("}id")]
            case "Relationship" if attributes.get("Type", "").endswith("/worksheet"):
                self.links.add((attributes.get("Id", ""), attributes.get("Target", "")))

    def data(self, text: str) -> None:
        if self.inside == "use":
            self.text += text
        elif self.inside == "shared":
            self.lengths[-1] += len(text.encode())

    def close(self) -> None:
        """A part has ended."""
        self._note_use()
        self.loaded.cells += self.height * self.width
        self.row = self.column = self.height = self.width = 0
        self.inside = ""

    def check(self) -> None:
        uses, lengths = np.array(self.uses), np.array(self.lengths, np.int64)
        self.loaded.text_bytes += int(lengths[uses[uses < len(lengths)]].sum())
        limits.WORKBOOK_TEXT.check(self.loaded.text_bytes)
        ids = set(self.sheets)
        parts = [re.split(r"[/\\]", to)[-1].lower() for id, to in self.links if id in ids]
        if len(ids) < len(self.sheets) or len(set(parts)) < len(parts):
            raise BadZipFile("two sheets have the same cells")

    def _note_use(self) -> None:
        if self.inside == "use":
            self.uses.append(int(self.text) if self.text.strip().isdecimal() else 0)
            self.inside = self.text = ""

    def _grow(self) -> None:
        self.height, self.width = max(self.height, self.row), max(self.width, self.column)
        limits.ROWS.check(self.height - 1)
        limits.WORKBOOK_CELLS.check(self.loaded.cells + self.height * self.width)


@lru_cache
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError("a cell has no proper reference")
    return reduce(lambda number, letter: number * 26 + int(letter, 36) - 9, letters, 0)
