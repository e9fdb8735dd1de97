import csv
import io

import pytest
from django.core.management import CommandError, call_command

from tests.support.billing import invoices, send_total
from tests.support.contracts import add_household
from tests.support.files import as_form_file, lines, post_file, workbook
from tests.support.forms import OpenForm

HEADER = "contract,from,to,total"
SEPTEMBER = "CT-1,2026-09-01,2026-10-01"
# 100 kWh at 0.25 and 0.09161, and 30 days at 0.20, 1.00 and -519.80 / 365: 27.44 and 21% VAT.
OURS = "33.20"


@pytest.fixture(autouse=True)
def september(api):
    prices = [{"from": "2026-01-01", "rate": "0.25", "perDay": "0.20"}]
    fees = [{"from": "2026-01-01", "perDay": "1.00"}]
    add_household(
        api, from_="2026-08-01", product={"prices": prices}, connection={"gridFees": fees}
    )
    send_total(api, "2026-09-01", "2026-10-01", 100)


def compare(api, *rows, header=HEADER, query="", **options):
    return post_file(api, f"/comparisons{query}", lines(header, *rows), **options)


def test_it_lists_what_differs_with_kestrels_lines_and_issues_nothing(api):
    answer = compare(api, f"{SEPTEMBER},{OURS}", f"{SEPTEMBER},33.21")

    [bill] = answer["different"]
    preview = api.get("/contracts/CT-1/preview", {"from": bill["from"], "to": bill["to"]}).json()
    assert (answer["equal"], answer["unrated"], invoices(api)) == (1, [], [])
    assert (bill["row"], bill["contract"], bill["theirs"], bill["ours"]) == (
        3,
        "CT-1",
        "33.21",
        OURS,
    )
    assert bill["lines"] == preview["lines"]
    assert answer["totals"] == {"different": 1, "unrated": 0, "theirs": "66.41", "ours": "66.40"}


def test_a_tolerance_lets_rounding_pass(api):
    answer = compare(api, f"{SEPTEMBER},33.21", f"{SEPTEMBER},33.18", query="?tolerance=0.01")

    assert (answer["equal"], [each["theirs"] for each in answer["different"]]) == (1, ["33.18"])


def test_their_own_lines_show_where_it_differs(api):
    header = f"{HEADER},supply,grid_fee,taxes_total"

    [bill] = compare(api, f"{SEPTEMBER},34.41,25.00,31.00,-33.56", header=header)["different"]

    assert bill["differences"] == [{"kind": "grid_fee", "theirs": "31.00", "ours": "30.00"}]


@pytest.mark.parametrize(
    ("row", "hint"),
    [
        (f"{SEPTEMBER},-3.10", "as large as the line Grid fee"),
        (f"{SEPTEMBER},27.44", "without VAT"),
        (f"CT-1,2026-09-01,2026-09-30,{OURS}", 'name it "last_day"'),
        (f"CT-1,2026-09-02,2026-10-01,{OURS}", 'name it "last_day"'),
    ],
)
def test_a_common_cause_is_named(api, row, hint):
    assert hint in compare(api, row)["different"][0]["detail"]


def test_what_cannot_be_rated_says_why_and_stops_nothing(api):
    answer = compare(
        api,
        "CT-9,2026-09-01,2026-10-01,1.00",
        "CT-1,2026-08-01,2026-09-01,1.00",
        "CT-1,2026-07-01,2026-09-01,1.00",
        "CT-1,2026-10-01,2026-09-01,1.00",
        f"{SEPTEMBER},much",
        f"{SEPTEMBER},{OURS}",
    )

    assert answer["equal"] == 1
    assert [each["code"] for each in answer["unrated"]] == [
        "no_such_contract",
        "missing_readings",
        "outside_contract",
        "empty_period",
        "bad_row",
    ]


def test_a_table_is_read_as_people_save_it(api):
    dutch = lines("Contract;From;Last day;Total", "CT-1;01-09-2026;30-09-2026;€ 33,20")
    sheet = workbook(bills=[HEADER.split(","), [*SEPTEMBER.split(","), 33.2]])

    assert [post_file(api, "/comparisons", each)["equal"] for each in (dutch, sheet)] == [1, 1]


def test_another_table_or_an_empty_one_is_refused(api):
    assert (
        "it lacks: total"
        in compare(api, SEPTEMBER, header="contract,from,to", expect=422)["detail"]
    )
    assert "no bills" in compare(api, expect=422)["detail"]


def test_the_command_prints_the_differences_and_fails(tmp_path):
    (path := tmp_path / "bills.csv").write_bytes(lines(HEADER, f"{SEPTEMBER},30.00"))

    with pytest.raises(CommandError, match="0 equal, 1 different, 0 not rated"):
        call_command("compare", path, stdout=(said := io.StringIO()))

    [row] = csv.DictReader(io.StringIO(said.getvalue()))
    assert (row["difference"], row["supply"], row["feed_in"]) == ("3.20", "25.00", "")


def test_staff_see_and_download_it_with_their_text_as_text(staff):
    bills = as_form_file(lines(HEADER, f"{SEPTEMBER},30.00", "=<b>,2026-09-01,2026-10-01,1"))

    url = OpenForm(staff, "/admin/backoffice/comparison/do/compare/").send(bills=bills)["Location"]

    page = staff.get(url).text
    assert "€3.20" in page
    assert "=&lt;b&gt;" in page
    assert b"'=<b>" in staff.get(url.replace("change/", "do/download/")).getvalue()
