from decimal import Decimal

import pytest

from apps.billing import queries
from tests.support.billing import bill, credit, invoices, send_days
from tests.support.contracts import add_household


def balance(api):
    return api.get("/customers/C-1/balance").json()["balance"]


@pytest.fixture
def summer(api, monthly):
    send_days(api, "2026-06-01", "2026-09-01")
    bill(api, "2026-09-01")
    return invoices(api)


def test_a_credit_note_repeats_the_stored_lines_with_the_sign_reversed(api, summer):
    send_days(api, "2026-08-01", "2026-09-01", "0.5")

    note = credit(api, summer[2])

    assert (note["kind"], note["credits"]) == ("credit_note", summer[2]["number"])
    assert [(-Decimal(x["quantity"]), -Decimal(x["amount"])) for x in note["lines"]] == [
        (Decimal(x["quantity"]), Decimal(x["amount"])) for x in summer[2]["lines"]
    ]
    assert Decimal(note["total"]) == -Decimal(summer[2]["total"])
    assert invoices(api)[2]["creditedBy"] == note["number"]


@pytest.mark.parametrize("month", [0, 1, 2])
def test_the_next_run_bills_the_freed_days_again(api, summer, month):
    owed = balance(api)
    credit(api, summer[month])
    assert list(queries.audit()) == []

    assert bill(api, "2026-09-01")["issued"] == 1

    again = invoices(api)[-1]
    for key in ("kind", "from", "to", "total"):
        assert again[key] == summer[month][key]
    assert {(x["from"], x["to"]) for x in again["lines"]} == {(again["from"], again["to"])}
    assert balance(api) == owed
    assert list(queries.audit()) == []


def test_an_invoice_is_credited_once_and_a_credit_note_never(api, summer):
    note = credit(api, summer[0])

    assert credit(api, summer[0], expect=409)["code"] == "already_credited"
    assert credit(api, note, expect=409)["code"] == "cannot_credit"


def test_a_credited_settlement_frees_its_instalments(api):
    add_household(api, from_="2025-10-01", instalment="90.00")
    send_days(api, "2025-10-01", "2026-10-01")
    bill(api, "2026-10-01")
    first, *_, settlement, _ = invoices(api)
    assert "Credit that settlement first" in credit(api, first, expect=409)["detail"]

    credit(api, settlement)
    credit(api, first)
    api.patch("/contracts/CT-1", {"instalment": "70.00"}, expect=200)
    assert bill(api, "2026-10-01")["issued"] == 1

    again = invoices(api)[-1]
    assert again["instalmentsDeducted"] == "990.00"
    assert Decimal(again["total"]) == Decimal(settlement["total"]) + 90
    assert again["nextInstalment"] == "70.00"
    assert list(queries.audit()) == []
