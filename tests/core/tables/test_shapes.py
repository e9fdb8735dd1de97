"""However a table is saved, the same rows come out."""

import io
import zipfile
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pytest

from kestrel.core.refusals import Refusal
from kestrel.core.tables import Layout, headed, read_tables
from tests.support.files import as_upload, lines, workbook

LAYOUT = Layout(name="payments", needs=headed("paid_on", "amount"), may_have=headed("note"))
CLEAN = [(date(2026, 1, 31), Decimal("12.5")), (date(2026, 2, 1), Decimal("-3"))]
ROWS = [["paid_on", "amount"], [datetime(2026, 1, 31), 12.5], [date(2026, 2, 1), -3]]  # noqa: DTZ001


def read(content):
    found = []
    for _, table in read_tables(as_upload(content), [LAYOUT]):
        for row in table:
            row.check_width()
            found.append((row.day("paid_on"), row.decimal("amount")))
    return found


@pytest.mark.parametrize(
    "content",
    [
        lines("paid_on,amount", "2026-01-31,12.5", "2026-02-01,-3"),
        b"\xef\xbb\xbfpaid_on;amount\r\n31-1-2026;12,50\r\n1-2-2026;-3",
        b"paid_on\tamount\r2026-01-31\t12.5\r2026-02-01\t-3\r",
        lines("sep=;", " Amount ;Other;Paid On", "12,5;x;31/01/2026", "3-;;01/02/2026"),
        lines("Payments, by day", "", "paid_on,amount", ",EUR", "2026-01-31,12.5", "2026-02-01,-3"),
        lines("paid_on,amount,", "2026-01-31,12.5,", " ", "2026-02-01,-3,", ",,", "Total,9.5,"),
        lines('"paid_on", "amount"', '"2026-01-31", "12,5"', '"2026-02-01", "-3"'),
        lines("paid_on,amount", "2026-01-31,12.5", "paid_on,amount", "2026-02-01,-3"),
        workbook(Notes=[["Read me"]], Data=[[], ["Payments"], *([None, *row] for row in ROWS)]),
        workbook(January=ROWS[:2], February=ROWS[::2]),
    ],
    ids=range(10),
)
def test_a_table_reads_the_same_however_it_was_saved(content):
    assert read(content) == CLEAN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines("day,amount", "2026-01-31,1"), "found are 'day', 'amount'.*lacks: paid_on"),
        (lines("paid_on,amount,Amount", "2026-01-31,1,2"), "two columns for amount"),
        (lines("paid_on,amount", "2026-01-31,12,5"), "3 cells and the header has 2"),
        ("paid_on,amount,note\n2026-01-31,1,café".encode("cp1252"), 'save it as "CSV UTF-8"'),
        ("paid_on,amount\n2026-01-31,1".encode("utf-16"), 'save it as "CSV UTF-8"'),
        (lines("paid_on,amount,note", '2026-01-31,1,"open', "2026-02-01,2,"), "quote"),
        (workbook(Data=ROWS)[:-40], "cannot be read as an .xlsx"),
        (b"", "empty"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


def test_a_row_is_numbered_as_its_spreadsheet_shows_it():
    for content in [workbook(Data=[[], [], *ROWS]), lines("", "", "paid_on,amount", "a,1", "b,2")]:
        [(_, table)] = read_tables(as_upload(content), [LAYOUT])

        assert [row.number for row in table] == [4, 5]


def test_too_many_rows_are_refused_before_any_is_read(settings):
    settings.KESTREL_MAX_FILE_ROWS = 1

    for content in [lines("paid_on,amount", "x,y", "x,y"), workbook(Data=ROWS)]:
        with pytest.raises(Refusal, match="more than 1 rows"):
            read(content)


def test_a_workbook_is_measured_unpacked(settings):
    settings.KESTREL_MAX_WORKBOOK_MB = 1
    file = io.BytesIO(workbook(Data=ROWS))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/media/large.bin", bytes(2**21))

    with pytest.raises(Refusal, match="Unpacked, the workbook or zip is larger than 1 MB"):
        read(file.getvalue())


def test_a_stray_cell_in_the_far_corner_does_not_fill_memory():
    book, file = openpyxl.load_workbook(io.BytesIO(workbook(Data=ROWS))), io.BytesIO()
    book.active["XFD1048576"] = 1
    book.save(file)

    with pytest.raises(Refusal, match="span more than 10,000,000 cells"):
        read(file.getvalue())


def test_a_number_too_large_for_its_time_format_is_refused_with_its_row():
    book, file = openpyxl.load_workbook(io.BytesIO(workbook(Data=ROWS))), io.BytesIO()
    book.active["B3"] = 2**31
    book.active["B3"].number_format = "[h]:mm"
    book.save(file)

    with pytest.raises(Refusal, match="Row 3 of sheet 'Data' has a number that is formatted"):
        read(file.getvalue())
