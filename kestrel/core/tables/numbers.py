"""Numbers with a decimal point or a decimal comma, with or without thousands."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal

from kestrel.core.tables.cells import SPREADSHEET_DIGITS, Ambiguous, BadRow, Cell, shown

LARGEST = 10**12

PLAIN = re.compile(r"(?=[.,]?\d)\d*(?:([.,])\d*)?(?:e[-+]?\d{1,2})?", re.ASCII)
GROUPED = re.compile(r"[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d*)?", re.ASCII)
EITHER = re.compile(r"[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
BELOW_A_THOUSAND = re.compile(r"[1-9][0-9]{1,2}")
NEGATIVE = re.compile(r"- ?(.*)|(.*?) ?-|\((.*)\)")
UNITS = {
    "kWh": re.compile(r" ?kwh$"),
    "m3": re.compile(r" ?m3$"),
    "EUR": re.compile(r" ?(?:€|eur) ?"),
    "EUR/MWh": re.compile(r" ?(?:€|eur)(?:/mwh)? ?"),
}


def read_number(cell: Cell, unit: str, is_decimal: Callable[[str], bool | None]) -> Decimal:
    """`is_decimal` is asked about the mark in a number like 1.234, and may not know."""
    if isinstance(cell, float):
        cell = f"{cell:.{SPREADSHEET_DIGITS - 1}e}"
    text = unicodedata.normalize("NFKC", str(cell)).strip().lower().replace("\u2212", "-")
    text = UNITS[unit].sub("", text, count=1) if unit else text
    negative = NEGATIVE.fullmatch(text) if len(text) < 50 else None
    text = "".join(negative.groups("")) if negative else text.removeprefix("+")
    if (either := EITHER.fullmatch(text)) and not _decided(cell, either[1], is_decimal):
        text = text.replace(either[1], "")
    elif not either and (grouped := GROUPED.fullmatch(text)):
        text = text.replace(grouped[1], "")
    if not PLAIN.fullmatch(text):
        raise BadRow(f"{shown(cell)} is not a number{f' of {unit}' if unit else ''}.")
    number = Decimal(text.replace(",", "."))
    if number >= LARGEST:
        raise BadRow(f"{shown(cell)} is too large.")
    return Decimal(f"{-number.normalize() if negative else number.normalize():f}")


def _decided(cell: Cell, mark: str, is_decimal: Callable[[str], bool | None]) -> bool:
    answer = is_decimal(mark)
    if answer is None:
        raise Ambiguous(
            f"the file does not show whether the '{mark}' in {shown(cell)} marks decimals or "
            "thousands. Leave it out if it marks thousands, or else add a fourth decimal."
        )
    return answer


def marks_decimals(
    mark: str, cells: Callable[[], Iterable[Cell]], *, usual: str, declared: str
) -> bool | None:
    """What the file's other numbers say of a mark; else what is declared, or else what is usual."""
    if not declared:
        return _shown_by(cells(), mark, usual)
    if (shown_itself := _shown_by(cells(), mark, "")) is not None:
        return shown_itself
    return mark in declared and not _shown_by(cells(), ".,".replace(mark, ""), "")


def _shown_by(cells: Iterable[Cell], mark: str, usual: str) -> bool | None:
    contradicted = False
    for cell in cells:
        text = cell.strip().lstrip("-€ ").removesuffix(" kWh") if isinstance(cell, str) else ""
        if EITHER.fullmatch(text):
            continue
        if grouped := GROUPED.fullmatch(text):
            if mark in grouped.groups():
                return mark == grouped[2]
        elif (plain := PLAIN.fullmatch(text)) and plain[1]:
            if plain[1] == mark:
                return True
            contradicted = True
        elif mark == "," and BELOW_A_THOUSAND.fullmatch(text):
            contradicted = True  # as in 874;1,608
    return True if mark == usual and not contradicted else None
