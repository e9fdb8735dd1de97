"""The hub's list against the contracts."""

import pytest
from django.core.management import CommandError, call_command

from tests.support.contracts import add_household, ean_of
from tests.support.files import as_form_file, lines, workbook

LIST = [
    ["EAN-code", "Startdatum", "Einddatum", "Capaciteit"],
    [ean_of(1), "2026-01-01", "9999-12-31", "3 x 25"],
    [ean_of(2), "2026-01-01", "2026-10-06", ""],
    [ean_of(3), "2026-01-01", "", ""],
    [ean_of(4), "2026-01-01", "2958465", "1x35A"],
    [ean_of(5), "soon", "", ""],
    [ean_of(9), "", "", ""],
    ["8.71687E+17", "", "", ""],
]
CSV = lines(*map(";".join, LIST))


@pytest.fixture(autouse=True)
def book(api):
    for number in range(1, 6):
        add_household(api, number, to="2026-06-01" if number == 3 else None)


@pytest.mark.parametrize("file", [CSV, workbook(Hub=LIST)], ids=["csv", "workbook"])
def test_it_lists_what_is_supplied_but_not_billed_and_the_reverse(api, file):
    run = api.post("/reconciliations", file, content_type="text/csv", expect=200).json()

    assert [(each["kind"], each["ean"], each["contract"]) for each in run["differences"]] == [
        ("not_billed", ean_of(3), "CT-3"),
        ("not_billed", ean_of(9), ""),
        ("not_supplied", ean_of(2), "CT-2"),
        ("other_data", ean_of(4), "CT-4"),
        ("unreadable", "", ""),
        ("unreadable", ean_of(5), ""),
    ]
    assert (run["matched"], run["notBilled"], run["notSupplied"]) == (2, 2, 1)
    assert run["differences"][0]["detail"].startswith("Its contract ended on 1 Jun")
    assert len(api.get(f"/reconciliations/{run['id']}/csv").getvalue().splitlines()) == 7
    assert "hub_differs" in api.get("/readiness").text


def test_staff_and_the_command_see_the_same(staff, tmp_path, capsys):
    form = {"connections": as_form_file(CSV), "on": "2026-10-06", "_confirmed": "1"}
    page = staff.post("/admin/switching/reconciliation/do/reconcile/", form, follow=True)
    assert "Supplied, not billed: 2. Billed, not supplied: 1." in page.text

    (file := tmp_path / "hub.csv").write_bytes(CSV)
    with pytest.raises(CommandError, match="Supplied, not billed: 2"):
        call_command("reconcile", file)
    assert f"not_supplied,{ean_of(2)},CT-2" in capsys.readouterr().out
    file.write_bytes(lines("ean", *map(ean_of, range(1, 6))))
    call_command("reconcile", file, "--on=2026-05-31")


@pytest.mark.parametrize(
    ("rows", "says"),
    [(["ean"], "no connections"), (["ean", "8.7E+17"], "rounded"), (["id"], "ean")],
)
def test_a_list_without_connections_does_not_make_every_contract_wrong(api, rows, says):
    assert says in api.post("/reconciliations", lines(*rows), expect=422).json()["detail"]
