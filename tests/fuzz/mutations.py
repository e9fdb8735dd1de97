"""Damage to a file: mostly to one value or line, so that a reader gets past its first checks."""

import io
import re
import zipfile
from datetime import date, datetime, time, timedelta

from tests.support.files import workbook

VALUE = re.compile(rb'[^,;<>()*"\r\n]+')
DIGITS = re.compile(rb"\d+")

NUMBERS = [b"0", b"00", b"1", b"13", b"24", b"31", b"60", b"99", b"0001", b"9999", b"9" * 30]
VALUES = [
    *[b"", b" ", b"-", b"-1", b"-0", b"NaN", b"sNaN", b"inf", b"1e999", b"1e-999", b"1e99999999"],
    *[b"0.0000001", b"1,5", b"1.2.3", b"1_000", b"2147483648", b"9" * 19, b"9" * 5000, b"x" * 300],
    *[b"0001-01-01", b"9999-12-31", b"2023-02-30", b"0001-01-01T00:00+14:00", b"2023-03-26 02:30"],
    *[b"9999-12-31T23:45Z", b"2023-01-01T00:00+99:00", b"24:00:00", b"PT0M", b"P1Y", b"PT7M"],
    *[b"\x00", b"\xff", b'"', b"&#0;", b"&x;", b"=1+1", b"%s{0}", "²".encode(), "٣".encode()],
]
CELLS = [
    *[True, False, 0, -1, 0.5, 45000, 1e15, 1e300, 1e-300, "#DIV/0!", time(23, 0), time(0, 0, 1)],
    *[date(1900, 1, 1), date(2026, 1, 1), datetime.combine(date.max, time(23, 59, 59, 900_000))],
    *[timedelta(hours=24), timedelta(days=-1), timedelta(days=10**7)],
]


def in_a_workbook(table, chance):
    """A CSV file as a sheet, with one cell or a whole column of another type."""
    header, *rows = (
        line.split(";" if b";" in table else ",") for line in table.decode().splitlines()
    )
    column, cell = chance.randrange(len(header)), chance.choice(CELLS)
    for row in chance.choice([rows, rows[:1]]):
        row[column] = cell
    return workbook(table=[header, *rows])


def mutate(content, chance):
    if content.startswith(b"PK") and chance.random() < 0.9:
        return _inside_workbook(content, chance)
    kinds = [_replace_value] * 6 + [_replace_digits] * 4 + [_move_lines] * 3 + [_damage_bytes]
    for kind in chance.choices(kinds, k=chance.choice([1, 1, 2, 4])):
        content = kind(content, chance)
    return content


def _replace_value(content, chance):
    others = chance.choices(VALUE.findall(content) or [b""], k=10)
    return _replace(VALUE, chance.choice(VALUES + others), content, chance)


def _replace_digits(content, chance):
    return _replace(DIGITS, chance.choice(NUMBERS), content, chance)


def _replace(pattern, new, content, chance):
    """In XML, the text between tags. Now and then wherever that text stands."""
    found = list(pattern.finditer(content))
    if content.lstrip().startswith(b"<") and pattern is VALUE:
        found = list(re.finditer(rb'(?<=>)[^<\s][^<]*(?=<)|(?<==")[^"]*', content))
    if not found:
        return new
    old = chance.choice(found)
    if len(old[0]) > 3 and chance.random() < 0.2:
        return content.replace(old[0], new)
    return content[: old.start()] + new + content[old.end() :]


def _move_lines(content, chance):
    """Drops a line, repeats it, or puts it elsewhere."""
    lines = content.splitlines(keepends=True) or [b""]
    line = lines.pop(chance.randrange(len(lines)))
    for _ in range(chance.randrange(3)):
        lines.insert(chance.randint(0, len(lines)), line)
    return b"".join(lines)


def _damage_bytes(content, chance):
    at = chance.randint(0, len(content))
    rest = chance.choice([b"", content[at:], content[at + 1 :], content[at + 50 :]])
    return content[:at] + chance.randbytes(chance.randrange(3)) + rest


def _inside_workbook(content, chance):
    damaged = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(damaged, "w") as new:
        names = old.namelist()
        cells = [name for name in names if "worksheets/" in name or "sharedStrings" in name]
        chosen = chance.choice(names + cells * 10)
        for name in names:
            new.writestr(name, mutate(old.read(name), chance) if name == chosen else old.read(name))
    return damaged.getvalue()
