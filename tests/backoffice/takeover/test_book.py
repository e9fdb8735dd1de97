import io

import pytest
from django.core.management import CommandError, call_command

from apps.contracts.models import Mandate
from tests.support.contracts import EAN, add_household, add_product, ean_of
from tests.support.files import lines, post_file, workbook
from tests.support.metering import stored
from tests.support.staff import staff_client
from tests.support.takeover import BOOK, CONTRACTS, form_files, take_over

TOTALS = {
    "customers": 1,
    "mandates": 1,
    "connections": 1,
    "contracts": 1,
    "yearsTakenOver": 1,
    "readings": 2,
    "openItems": 1,
    "losses": 0,
    "shares": 0,
    "extras": 0,
    "fuelMixes": 0,
    "monthlyInstalments": "80.00",
    "instalmentsInvoiced": "720.00",
    "openAmount": "80.00",
}


@pytest.fixture(autouse=True)
def product(api):
    add_product(api)


def is_empty(api):
    return not api.get("/customers").json()["items"] and stored("2026-05-01").missing.all()


def as_workbook(tables):
    return workbook(**{name: [row.split(",") for row in rows] for name, rows in tables.items()})


def test_a_book_brings_its_mandates_contracts_and_open_items(api):
    answer = take_over(api, dict(reversed(BOOK.items())))

    assert answer == {
        "id": answer["id"],
        "stored": True,
        "skipped": 0,
        "leftOut": None,
        "totals": TOTALS,
        "warnings": [],
        "errors": [],
    }
    customer = api.get("/customers").json()["items"][0]
    assert (customer["mandateReference"], customer["mandateLastUsedOn"]) == ("OLD-7", "2026-09-15")
    assert api.get("/contracts/CT-1").json()["from"] == "2024-01-01"
    assert api.get("/customers/C-1/balance").json()["balance"] == "80.00"


def test_one_workbook_does_the_same(api):
    content = as_workbook({"notes": ["Exported on 1 October"], **BOOK})

    assert post_file(api, "/takeovers", content)["totals"] == TOTALS


def test_a_sheet_with_a_misspelt_heading_is_not_skipped(api):
    content = as_workbook(BOOK | {"items": ["customer,reference,amount,due", "C-1,A,1,2026-09-15"]})

    detail = post_file(api, "/takeovers", content, expect=422)["detail"]

    assert "Sheet 'items'" in detail
    assert "To be read as open items, it lacks: due_on" in detail


def test_a_dry_run_gives_the_totals_and_stores_nothing(api):
    answer = take_over(api, BOOK, query="?dryRun=true")

    assert (answer["stored"], answer["totals"]) == (False, TOTALS)
    assert is_empty(api)


def test_every_error_is_named_by_its_row_and_nothing_is_stored(api):
    year = "yearly,80.00,2026-10-01,2026-01-01"
    faults = {
        "customers": ["C-2,B. Sample,,NL00BANK0000000000,,,", "C-1,Twice,,,,,"],
        "connections": ["8.71687E+17,gas,Molenweg,3,1011 AB,Amsterdam,G4,1"],
        "contracts": [
            f"CT-2,C-1,{EAN},single,2025-01-01,{year},0",
            f"CT-3,C-1,{EAN},unknown,2025-01-01,{year},0",
            f"CT-4,C-1,{EAN},single,2025-01-01,yearly,,,,",
            f"CT-5,C-1,{EAN},single,2025-01-01,{year},",
        ],
        "items": ["C-9,A,1.00,2026-09-15", "C-1,B,1.005,2026-09-15"],
    }
    book = {name: rows + faults.get(name, []) for name, rows in BOOK.items()}

    errors = take_over(api, book, expect=422)["errors"]

    causes = {
        ("customers.csv", 3): "iban: 'NL00BANK0000000000' is not a valid IBAN",
        ("customers.csv", 4): "C-1 exists already",
        ("connections.csv", 3): "a spreadsheet has rounded",
        ("contracts.csv", 3): "cannot overlap",
        ("contracts.csv", 4): "no product unknown",
        ("contracts.csv", 5): "say what has been billed",
        ("contracts.csv", 6): "instalments_invoiced",
        ("items.csv", 3): "no customer C-9",
        ("items.csv", 4): "euros and cents",
    }
    found = {(error["file"], error["row"]): error["detail"] for error in errors}
    assert list(found) == list(causes)
    assert [cause for place, cause in causes.items() if cause not in found[place]] == []
    assert is_empty(api)


def test_a_book_is_held_to_the_other_systems_control_totals(api):
    def with_open_amount(amount):
        return BOOK | {"controls": ["control;expected", "Customers;1", f"open_amount;€ {amount}"]}

    [error] = take_over(api, with_open_amount("160,00"), expect=422)["errors"]

    assert error["detail"] == "open_amount should be 160, and the rows give 80.00."
    assert take_over(api, with_open_amount("80,00"))["stored"]


def test_a_book_sent_twice_doubles_nothing(api):
    take_over(api, BOOK)

    take_over(api, BOOK, expect=422)

    assert api.get("/customers/C-1/balance").json()["balance"] == "80.00"


def test_a_loss_and_the_gain_after_it_come_in_one_upload(api):
    add_household(api)
    add_household(api, 2)
    changes = {
        "gains": [CONTRACTS, f"CT-9,C-2,{EAN},single,2026-11-01"],
        "losses": ["ean,contract,ends_on", f"{EAN},,2026-11-01", ",CT-2,2026-12-01"],
    }

    assert take_over(api, changes)["totals"]["losses"] == 2

    ends = [api.get(f"/contracts/CT-{n}").json()["to"] for n in (1, 2, 9)]
    assert ends == ["2026-11-01", "2026-12-01", None]
    unknown = {"losses": ["ean,ends_on", f"{ean_of(3)},2026-11-01"]}
    assert take_over(api, unknown, expect=422)["errors"][0]["code"] == "no_such_contract"


def test_the_command_prints_the_totals_and_then_the_errors(tmp_path):
    for name, rows in BOOK.items():
        (tmp_path / f"{name}.csv").write_bytes(lines(*rows))

    call_command("takeover", *tmp_path.iterdir(), stdout=(said := io.StringIO()))

    assert said.getvalue().split()[-4:] == ["open_amount", "80.00", "Taken", "over."]
    with pytest.raises(CommandError, match=r"customers\.csv, row 2: The customer C-1 exists"):
        call_command("takeover", *tmp_path.iterdir(), stdout=said)


def test_staff_check_a_book_and_then_take_it_over(api):
    staff, page = staff_client("Billing"), "/admin/takeover/takeover/"

    def press(**options):
        form = {"book": form_files(BOOK), "_confirmed": 1, **options}
        return staff.post(f"{page}do/take_over/", form).text

    assert "This was a dry run" in press(dry_run="on")
    assert is_empty(api)
    assert "Taken over." in press()
    assert "Open amount: €80.00" in staff.get(page).text
    assert "C-1 exists already" in press()


def test_an_invoice_number_with_a_point_does_not_make_thousands_into_decimals(api):
    items = ["customer;reference;amount;due_on", "C-1;2026.001;1.080;2026-09-15"]

    [error] = take_over(api, BOOK | {"items": items}, expect=422)["errors"]

    assert (error["row"], error["code"]) == (2, "ambiguous")


def test_an_error_names_the_column_as_the_table_does(api):
    customers = ["customer,name", "?,A. Example"]

    [error] = take_over(api, {"customers": customers}, expect=422)["errors"]

    assert error["detail"].startswith("customer: ")


def test_a_book_of_another_creditor_brings_what_its_mandates_were(api):
    header = "customer,name,iban,mandate_signed_on,mandate_reference,mandate_original_creditor_id"
    row = "C-9,A. Vos,NL91ABNA0417164300,2024-01-01,{},DE98ZZZ09999999999"
    refused = take_over(api, {"customers": [header, row.format("2025/0004/")]}, expect=422)
    assert "A bank cannot take '2025/0004/'" in str(refused)
    take_over(api, {"customers": [header, row.format("2025/0004")]})
    assert Mandate.objects.get().original_creditor_id == "DE98ZZZ09999999999"
