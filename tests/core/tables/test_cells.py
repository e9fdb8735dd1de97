"""Every spelling of a value reads right, or is refused: none is misread."""

from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kestrel.core.tables import Ambiguous, BadRow, Layout, headed, instants, read_tables
from tests.support.files import as_upload, lines, workbook

LAYOUT = Layout(name="sample", needs=headed("key", "value"))


def first_row(*cells, separator=";"):
    """The other cells lie below it in the same column."""
    content = lines(f"key{separator}value", *(f'k{separator}"{cell}"' for cell in cells))
    return next(iter(read_tables(as_upload(content), [LAYOUT])[0][1]))


@pytest.mark.parametrize(
    ("cells", "number"),
    [
        (["0.125"], "0.125"),
        (["1,250"], "1.25"),
        (["1.250", "0.5"], "1.25"),
        (["1.250", "2.500,75"], "1250"),
        (["1,250", "2,500.75"], "1250"),
        (["1\u00a0234,5"], "1234.5"),
        (["1.234.567"], "1234567"),
        (["1.25E-1"], "0.125"),
        (["0,125 kWh"], "0.125"),
        (["\u221212,5"], "-12.5"),
        (["(12.50)"], "-12.5"),
    ],
)
def test_a_number_is_read_as_the_rest_of_its_file_spells_them(cells, number):
    assert first_row(*cells).decimal("value", "kWh") == Decimal(number)


@pytest.mark.parametrize(
    ("cells", "separator"),
    [(["1.608", "874"], ";"), (["1,608", "874"], ";"), (["1,608"], ","), (["1.608", "0,5"], ",")],
)
def test_a_mark_that_could_be_decimal_or_thousands_is_refused(cells, separator):
    with pytest.raises(Ambiguous, match="marks decimals or thousands"):
        first_row(*cells, separator=separator).decimal("value")


@pytest.mark.parametrize("cell", ["NaN", "inf", "n/a", "#REF!", "125 Wh", "1,2,3", "1e99", "--1"])
def test_what_is_no_number_is_refused(cell):
    with pytest.raises(BadRow, match="value: "):
        first_row(cell).decimal("value", "kWh")


@given(st.decimals(-(10**7), 10**7, places=2), st.sampled_from(["", " ", "."]))
def test_any_amount_survives_dutch_formatting(amount, thousands):
    cell = f"{amount:,}".translate({ord(","): thousands, ord("."): ","})

    assert first_row(f"€ {cell}").decimal("value", "EUR") == amount


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-03-01T14:15"],
        ["2026/03/01 14:15:00"],
        ["1-3-2026 14:15"],
        ["01.03.2026 14:15"],
        ["01/03/2026 14:15", "13/03/2026 00:00"],
        ["3/1/26 2:15 PM", "3/13/26 12:00 AM"],
        ["1 mrt 2026 14:15"],
        ["March 1, 2026 14:15"],
        ["46082,59375"],
    ],
)
def test_a_date_is_read_as_the_rest_of_its_file_spells_them(cells):
    assert first_row(*cells).moment("value").isoformat() == "2026-03-01T14:15:00"


@pytest.mark.parametrize("cells", [["01/03/2026"], ["01-03-2026", "13-03-2026", "03-14-2026"]])
def test_a_date_that_could_be_two_days_is_refused(cells):
    with pytest.raises(Ambiguous, match="day or with the month"):
        first_row(*cells).moment("value")


@pytest.mark.parametrize("cell", ["2026-02-30", "26-03-01", "2026-03-01 25:00", "0001-01-01", ""])
def test_what_is_no_date_is_refused(cell):
    with pytest.raises(BadRow, match="value: "):
        first_row(cell).moment("value")


@pytest.mark.parametrize("cell", ["8.71687E+17", "8,71687E+17", "871687400000001000"])
def test_an_ean_that_a_spreadsheet_rounded_is_refused(cell):
    with pytest.raises(BadRow, match="a spreadsheet has"):
        first_row(cell).ean("value")


def test_a_workbook_keeps_an_ean_only_as_text():
    ean = "871687400000000019"
    content = workbook(Data=[["key", "value"], ["k", ean], ["k", int(ean)]])
    text, number = read_tables(as_upload(content), [LAYOUT])[0][1]

    assert text.ean("value") == ean
    with pytest.raises(BadRow, match=r"rounded this to 8\.71687E\+17"):
        number.ean("value")


def local(day, *times):
    return [datetime.fromisoformat(f"{day}T{time}") for time in times]


@pytest.mark.parametrize("order", [1, -1])
def test_the_order_of_the_rows_tells_the_repeated_hour_apart(order):
    moments = local("2025-10-26", "01:30", "02:00", "02:30", "02:00", "02:30", "03:00")[::order]

    found, guessed = instants(moments)

    start = datetime.fromisoformat("2025-10-25T23:30Z")
    assert found[::order] == [start + timedelta(minutes=30) * n for n in range(6)]
    assert not guessed


def test_a_time_that_was_skipped_or_could_be_either_has_no_instant():
    found, _ = instants(local("2026-03-29", "02:30") + local("2025-10-26", "02:30"))

    assert [each.code for each in found] == ["skipped_hour", "repeated_hour"]
