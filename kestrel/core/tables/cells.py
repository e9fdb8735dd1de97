"""A cell, and the text or the code that it holds."""

import re
import unicodedata
from datetime import date, time, timedelta
from functools import lru_cache

from stdnum import ean as gs1

from kestrel.core.refusals import Refusal

# A CSV file has only text. A workbook's cells have types.
Cell = str | float | date | time | timedelta

SPREADSHEET_DIGITS = 15
KEPT_AS_TEXT = re.compile(r"""^="(.*)"$|^'([-+=@\d].*)$""")
ROUNDED = re.compile(r"\d(?:[.,]\d+)?e\+\d+", re.IGNORECASE)
CONTROL = re.compile(r"[\x00-\x1f\x7f]")
REPAIR = "Take it from the original, and keep the column as text."


class BadRow(Refusal):
    pass


class DamagedCode(BadRow):
    pass


class Ambiguous(BadRow):
    pass


def shown(cell: Cell) -> str:
    """The cell, quoted and short enough for a message."""
    text = str(cell).strip()
    return repr(text if len(text) <= 40 else f"{text[:40]}...")


def keyword(cell: Cell) -> str:
    """What is left of a heading or a keyword without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(cell)).casefold())


def read_text(cell: Cell) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = " ".join(unicodedata.normalize("NFC", str(cell)).strip("\0\ufeff").split())
    if CONTROL.search(text):
        raise BadRow(f"{shown(cell)} has a control character in it.")
    kept = KEPT_AS_TEXT.match(text)
    return kept[1] or kept[2] or "" if kept else text


def read_code(cell: Cell) -> str:
    """An identifier, unless a spreadsheet took it for a number and dropped digits."""
    if isinstance(cell, int | float) and not abs(cell) < 10**SPREADSHEET_DIGITS:
        cell = f"{cell:.5E}"
    text = read_text(cell)
    if ROUNDED.fullmatch(text):
        raise DamagedCode(f"a spreadsheet has rounded this to {text}. {REPAIR}")
    return text


@lru_cache(maxsize=2**16)
def read_ean(cell: Cell) -> str:
    ean = unicodedata.normalize("NFKC", read_code(cell)).replace(" ", "")
    if not re.fullmatch(r"[0-9]{18}", ean):
        raise BadRow(f"{shown(cell)} is not an EAN of 18 digits.")
    if ean.endswith("000") and gs1.calc_check_digit(ean[:-1]) != ean[-1]:
        raise DamagedCode(f"a spreadsheet has turned the end of {ean} into zeros. {REPAIR}")
    return ean
