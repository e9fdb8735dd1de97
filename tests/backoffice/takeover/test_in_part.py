"""A book with some bad rows: the good customers go in, and the others come back to be mended."""

import io
from time import sleep

import openpyxl
import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from apps.contracts.models import Connection, Contract, Customer
from kestrel.backoffice.progress import announce, under_way
from kestrel.backoffice.takeover import operations
from kestrel.core import sql
from tests.support.audit import assert_clean_audit
from tests.support.contracts import add_product, ean_of
from tests.support.database import in_thread
from tests.support.files import as_upload, lines, post_file
from tests.support.forms import OpenForm
from tests.support.takeover import BOOK, CONTRACTS, form_files, take_over

PARTIAL = "?partial=true"


@pytest.fixture(autouse=True)
def product(api):
    add_product(api, code="single")


def book_of(count=4):
    """Dutch notation, with dates of which only some tell the day from the month."""
    book = {name: [rows[0].replace(",", ";")] for name, rows in BOOK.items()}
    for n in range(1, count + 1):
        ean = ean_of(n)
        book["customers"] += [f"C-{n};=Sample {n};c{n}@example.com;;;;"]
        book["connections"] += [f"{ean};electricity;Kerkstraat;{n};1011 AB;Amsterdam;3x25A;1,005"]
        start = "20-09-2026" if n == 1 else "02-09-2026"
        book["contracts"] += [f"CT-{n};C-{n};{ean};single;{start};yearly;80,00;{start};{start};0"]
        book["registers"] += [f"{ean};M-{n};2026-09-25;100;0", f"{ean};M-{n};2026-10-01;130;0"]
        book["items"] += [f"C-{n};OLD-{n};80,50;15-09-2026"]
    return book


def spoil(book, table, row, old, new):
    assert old in book[table][row]
    book[table][row] = book[table][row].replace(old, new)
    return book


def stored():
    return [
        sorted(x.objects.values_list("pk", flat=True)) for x in (Customer, Contract, Connection)
    ]


def only(*numbers):
    return [[f"C-{n}" for n in numbers], [f"CT-{n}" for n in numbers], [*map(ean_of, numbers)]]


SLIPS = [
    ("customers", 2, "c2@example.com", "c2@"),
    ("connections", 2, "3x25A", "3y25"),
    ("contracts", 2, "single", "singel"),
    ("registers", 4, "130", "1e3x"),
    ("items", 2, "80,50", "eighty"),
]


@pytest.mark.parametrize(("table", "row", "good", "bad"), SLIPS)
def test_a_customer_with_a_bad_row_comes_back_whole_and_goes_in_once_mended(
    api, table, row, good, bad
):
    answer = take_over(api, spoil(book_of(), table, row, good, bad), query=PARTIAL)

    assert [(each["file"], each["row"]) for each in answer["errors"]] == [(f"{table}.csv", row + 1)]
    assert (answer["stored"], answer["totals"]["customers"], stored()) == (True, 3, only(1, 3, 4))

    left_out = openpyxl.load_workbook(io.BytesIO(api.client.get(answer["leftOut"]).content))
    cells = [cell for sheet in left_out for row in sheet for cell in row]
    assert answer["errors"][0]["detail"] in [cell.value for cell in cells]
    assert all(cell.data_type != "f" for cell in cells)
    [cell] = [cell for cell in cells if cell.value == bad]
    cell.value = good
    left_out.save(mended := io.BytesIO())
    again = post_file(api, f"/takeovers{PARTIAL}", mended.getvalue())

    assert (again["errors"], again["leftOut"], stored()) == ([], None, only(1, 2, 3, 4))
    assert api.get("/contracts/CT-2").json()["from"] == "2026-09-02"
    assert api.get(f"/connections/{ean_of(2)}").json()["gridFees"][0]["perDay"] == "1.005"
    assert api.get("/customers/C-2/balance").json()["balance"] == "80.50"
    assert_clean_audit()


def test_a_customer_with_two_contracts_is_left_out_whole_and_a_shared_connection_is_not(api):
    book = spoil(book_of(2), "contracts", 2, "single", "singel")
    book["contracts"][0] += ";to"
    earlier = "02-08-2026;yearly;80,00;02-08-2026;02-08-2026;0;20-09-2026"
    book["contracts"].append(f"CT-0;C-2;{ean_of(1)};single;{earlier}")

    answer = take_over(api, book, query=PARTIAL)

    assert (len(answer["errors"]), stored()) == (1, only(1))
    left_out = openpyxl.load_workbook(io.BytesIO(api.client.get(answer["leftOut"]).content))
    assert [row[0] for row in left_out["3 contracts"].values] == ["contract", "CT-2", "CT-0"]


def test_a_loss_stands_when_the_gain_that_follows_it_is_left_out(api):
    take_over(api, book_of(1))
    book = {
        "losses": ["ean,ends_on", f"{ean_of(1)},2026-11-01"],
        "customers": ["customer,name,email", "C-9,,"],
        "contracts": [CONTRACTS, f"CT-9,C-9,{ean_of(1)},single,2026-11-01"],
    }

    [error] = take_over(api, book, query=PARTIAL)["errors"]
    assert (error["detail"], stored()) == ("name: it is empty.", only(1))
    take_over(api, spoil(book, "customers", 1, ",,", ",Next,"), query=PARTIAL)

    ends = Contract.objects.order_by("pk").values_list("ends_on", flat=True)
    assert list(map(str, ends)) == ["2026-11-01", "None"]


@pytest.mark.parametrize("slip", [("130", "1e3x"), ("2026-10-01", "2062-10-01")])
@pytest.mark.parametrize(("bad", "good"), [(1, 2), (2, 1)])
def test_a_bad_reading_on_one_sheet_leaves_out_nobody_of_another_sheet(api, slip, bad, good):
    book = spoil(book_of(2), "registers", 2 * bad, *slip)
    header, *rows = book.pop("registers")
    book |= {"meter 1": [header, *rows[:2]], "meter 2": [header, *rows[2:]]}
    workbook = openpyxl.Workbook(write_only=True)
    for name, table in book.items():
        sheet = workbook.create_sheet(name)
        for row in table:
            sheet.append(row.replace("1,005", "1,05").replace("=", "").split(";"))
    workbook.save(file := io.BytesIO())

    answer = post_file(api, f"/takeovers{PARTIAL}", file.getvalue())

    assert [(each["sheet"], each["row"]) for each in answer["errors"]] == [(f"meter {bad}", 3)]
    assert (stored(), answer["totals"]["readings"]) == (only(good), 3)


def test_the_same_book_again_skips_what_is_there(api):
    take_over(api, spoil(book_of(), *SLIPS[2]), query=PARTIAL)

    same = take_over(api, spoil(book_of(), *SLIPS[2]), query=PARTIAL)
    mended = take_over(api, book_of(), query=PARTIAL)

    assert (same["skipped"], same["totals"]["customers"], len(same["errors"])) == (12, 0, 1)
    assert (mended["skipped"], mended["totals"]["customers"], mended["errors"]) == (12, 1, [])
    assert api.get("/customers/C-1/balance").json()["balance"] == "80.50"


def test_an_id_that_is_someone_elses_is_not_skipped(api):
    take_over(api, book_of(1), query=PARTIAL)

    answer = take_over(api, spoil(book_of(2), "customers", 1, "Sample 1", "Other"), query=PARTIAL)

    assert [each["detail"] for each in answer["errors"]] == [
        "C-1 is there already, but as =Sample 1."
    ]


def test_an_id_that_is_twice_in_the_book_leaves_its_customer_out(api):
    book = book_of(2)
    book["customers"].append(book["customers"][1].replace("c1@", "other@"))

    answer = take_over(api, book, query=PARTIAL)

    assert (answer["errors"][0]["detail"], stored()) == ("it repeats row 2.", only(2))


def test_a_dry_run_finds_the_same_and_stores_nothing(api):
    answer = take_over(api, spoil(book_of(), *SLIPS[2]), query=f"{PARTIAL}&dryRun=true")

    assert (answer["stored"], answer["totals"]["customers"], len(answer["errors"])) == (False, 3, 1)
    assert stored() == only()


def test_a_file_that_cannot_be_read_or_a_wrong_control_total_keeps_all_out(api):
    take_over(api, book_of() | {"notes": ["just,some", "other,table"]}, query=PARTIAL, expect=422)
    take_over(
        api, book_of() | {"sums": ["control,expected", "customers,5"]}, query=PARTIAL, expect=422
    )

    assert stored() == only()


def test_control_totals_only_warn_where_rows_are_left_out(api):
    book = spoil(book_of(), *SLIPS[2]) | {"sums": ["control,expected", "customers,4"]}

    warnings = take_over(api, book, query=PARTIAL)["warnings"]

    assert any("customers should be 4, and the rows give 3" in each for each in warnings)


def test_the_rows_left_out_are_forgotten_after_a_month(api, clock):
    url = take_over(api, spoil(book_of(), *SLIPS[2]), query=PARTIAL)["leftOut"]

    clock.set("2026-11-30T12:00:00+01:00")
    operations.forget_left_out(now=timezone.now())

    assert api.client.get(url).status_code == 404


def test_the_template_can_be_filled_in_and_taken_over(api):
    template = openpyxl.load_workbook(io.BytesIO(api.get("/takeovers/template").content))
    for header, *rows in BOOK.values():
        [sheet] = [x for x in template if set(header.split(",")) <= {c.value for c in x[1]}]
        for row in rows:
            values = dict(zip(header.split(","), row.split(","), strict=True))
            sheet.append([values.pop(cell.value, None) for cell in sheet[1]])
            assert values == {}
    template.save(filled := io.BytesIO())

    answer = post_file(api, "/takeovers", filled.getvalue())

    assert (answer["totals"]["contracts"], answer["totals"]["openAmount"]) == (1, "80.00")


def test_a_book_may_take_longer_to_read_than_a_transaction_may_idle(db):
    def take_over_slowly():
        sql.run("SET idle_in_transaction_session_timeout = '200ms'")
        uploads = [as_upload(lines(*rows), f"{name}.csv") for name, rows in BOOK.items()]
        pauses = iter([0.3])
        return operations.take_over(
            uploads, dry_run=False, now=timezone.now(), progress=lambda *_: sleep(next(pauses, 0))
        )

    assert in_thread(take_over_slowly).result().stored


def test_staff_download_the_rows_left_out(staff):
    form = OpenForm(staff, "/admin/takeover/takeover/do/take_over/")

    page = form.send(book=form_files(spoil(book_of(), *SLIPS[2])), partial="on", dry_run=None)

    assert "but for the customers with 1 error" in page.text
    link = f"/admin/takeover/takeover/{page.context['outcome'].id}/do/left_out_rows/"
    assert link in page.text
    assert staff.get(link).content.startswith(b"PK")


def test_the_command_never_overwrites_a_book(db, tmp_path):
    for name, rows in spoil(book_of(), *SLIPS[2]).items():
        (tmp_path / f"{name}.csv").write_bytes(lines(*rows))
    (tmp_path / "left-out.xlsx").write_text("being mended")

    with pytest.raises(CommandError, match=r"left-out-2\.xlsx"):
        call_command("takeover", "--partial", *tmp_path.glob("*.csv"), stdout=io.StringIO())

    assert (tmp_path / "left-out.xlsx").read_text() == "being mended"


def test_others_see_how_far_it_is_until_it_ends(db):
    seen = []

    def watched(*progress):
        announce(*progress)
        seen.extend(in_thread(under_way).result())

    uploads = [as_upload(lines(*book_of(300)["customers"]))]
    operations.take_over(uploads, dry_run=False, now=timezone.now(), progress=watched)

    assert seen == [("Storing customers", 0), ("Storing customers", 83)]
    assert in_thread(under_way).result() == []
