"""Dates and times in the spellings that people and spreadsheets use."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta, timezone

from kestrel.core.tables.cells import Ambiguous, BadRow, Cell, shown

YEARS = range(2000, 2100)
SERIAL_ZERO = date(1899, 12, 30)

MONTH_NAMES = [
    "january february march april may june july august september october november december",
    "januari februari maart april mei juni juli augustus september oktober november december",
]
MONTHS = {"mrt": 3, "sept": 9} | {
    spelling: number
    for names in MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for spelling in (name, name[:3])
}
ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2}

CLOCK = re.compile(
    r"(?:,? |t)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d{1,9})?))?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|ces?t|[-+]\d\d(?::?[0-5]\d)?)?$"
)
STRETCH = re.compile(r"(.* )?(\d\d?:\d\d)( ?[-\u2013] ?)(\d\d?:\d\d)")
WHOLE_HOUR = re.compile(r"(\d\d?)(?:\.0)?")
SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
YEAR_FIRST = re.compile(r"(?P<year>\d{4})([-/.]?)(?P<month>\d\d?)\2(?P<day>\d\d?)")
DAY_AND_NAME = re.compile(r"(?P<day>\d\d?)[- ](?P<month>[a-z]+)\.?,?[- ](?P<year>\d{4}|\d\d)")
NAME_AND_DAY = re.compile(r"(?P<month>[a-z]+)\.? (?P<day>\d\d?),? (?P<year>\d{4})")
# With dashes the year needs four digits: 26-10-01 could start or end with it.
YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|(?<!-)\d\d)\b")

DayFirst = Callable[[str], bool | None]


def read_moment(cell: Cell, is_end: bool = False, *, day_first: DayFirst) -> datetime:
    """Naive unless the cell has an offset. `day_first` is asked about a date like 01/02/2026.

    Of a stretch such as 10:00 - 11:00 it is the start, or the end.
    """
    try:
        if isinstance(cell, datetime):  # a workbook holds it as a float, a hair off
            moment = (cell + timedelta(seconds=0.5)).replace(microsecond=0)
        else:
            text = " ".join(unicodedata.normalize("NFKC", str(cell)).lower().split())
            moment = _ends(text, day_first)[is_end]
    except (ValueError, KeyError, OverflowError):
        raise BadRow(
            f"{shown(cell)} is not a date or time. Write it like 2026-01-31 or 2026-01-31 14:15."
        ) from None
    if moment.year not in YEARS:
        raise BadRow(f"{shown(cell)} is not in the years {YEARS[0]} to {YEARS[-1]}.")
    return moment


def time_of_day(cell: Cell) -> str:
    """A cell of a column of times, as it would follow a date. It may be a number of hours."""
    if isinstance(cell, timedelta):  # as a workbook holds 24:00
        return "{}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
    text = str(cell).strip()
    if hour := WHOLE_HOUR.fullmatch(text):
        return f"{hour[1]}:00"
    return text.replace("-", " - ") if STRETCH.fullmatch(text) else text


def days_come_first(separator: str, cells: Iterable[Cell], *, declared: bool | None) -> bool | None:
    """What the file's other dates say. If none does, what is declared; only slashes need that."""
    if declared and separator != "/":
        return True
    orders = set()
    for cell in cells:
        if isinstance(cell, str) and (found := YEAR_LAST.match(cell.strip())):
            first, second = int(found[1]), int(found[3])
            if (first > 12) != (second > 12):
                orders.add(first > 12)
    if not orders:
        return True if declared is None and separator != "/" else declared
    return orders.pop() if len(orders) == 1 else None


def _ends(text: str, day_first: DayFirst) -> tuple[datetime, datetime]:
    if found := STRETCH.fullmatch(text):
        start, end = (_moment(f"{found[1] or ''}{found[n]}", day_first) for n in (2, 4))
        end += timedelta(days=end <= start and end.time() == time.min)
        if found[3].lstrip() != "-":
            return start, end
        if timedelta() < end - start <= timedelta(hours=1):
            raise Ambiguous(
                f"{text} may end in an offset, or in a second time. Add seconds before an "
                "offset, or put spaces round the dash between two times."
            )
    return (moment := _moment(text, day_first)), moment


def _moment(text: str, day_first: DayFirst) -> datetime:
    if SERIAL.fullmatch(text):
        minutes = round(float(text.replace(",", ".")) * 24 * 60)
        return datetime.combine(SERIAL_ZERO, time()) + timedelta(minutes=minutes)
    clock = CLOCK.search(text)
    if not clock:
        return datetime.combine(_day(text, day_first), time())
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] == "pm")
    seconds = float((clock["second"] or "0").replace(",", "."))
    elapsed = timedelta(hours=hour, minutes=int(clock["minute"]), seconds=seconds)
    if elapsed > timedelta(hours=24):
        raise ValueError(text)
    day = _day(text[: clock.start()], day_first)
    return datetime.combine(day, time(), _zone(clock["zone"])) + elapsed


def _zone(text: str | None) -> timezone | None:
    if text is None:
        return None
    if text in ZONES:
        return timezone(timedelta(hours=ZONES[text]))
    offset = timedelta(hours=int(text[1:3]), minutes=int(text[3:].lstrip(":") or 0))
    return timezone(-offset if text[0] == "-" else offset)


def _day(text: str, day_first: DayFirst) -> date:
    if (found := YEAR_FIRST.fullmatch(text)) and len(text) >= len("20260131"):
        return date(int(found["year"]), int(found["month"]), int(found["day"]))
    if found := DAY_AND_NAME.fullmatch(text) or NAME_AND_DAY.fullmatch(text):
        return date(_year(found["year"]), MONTHS[found["month"]], int(found["day"]))
    if not (found := YEAR_LAST.fullmatch(text)):
        raise ValueError(text)
    first, second = int(found[1]), int(found[3])
    in_order = first >= second if max(first, second) > 12 or first == second else None
    if in_order is None and (in_order := day_first(found[2])) is None:
        raise Ambiguous(
            f"the file does not show whether {text} starts with the day or with the month. "
            "Write dates like 2026-01-31."
        )
    month, day = (second, first) if in_order else (first, second)
    return date(_year(found[4]), month, day)


def _year(digits: str) -> int:
    return int(digits) + (2000 if len(digits) == 2 else 0)
