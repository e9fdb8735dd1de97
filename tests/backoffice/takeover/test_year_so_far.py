"""A solar household that is taken over on 1 October, with a summer surplus of 600 kWh."""

from collections import Counter
from decimal import Decimal

import pytest
from django.utils import timezone

from apps.billing.queries import audit
from apps.metering.operations import estimate_due_gaps
from tests.support.audit import assert_clean_audit
from tests.support.billing import add_supplier, amounts, bill, invoices, send_total
from tests.support.bus import drain
from tests.support.contracts import EAN, add_product, contract_form
from tests.support.forms import OpenForm
from tests.support.metering import stored
from tests.support.staff import staff_client
from tests.support.takeover import BOOK, CONTRACTS, YEAR, take_over


@pytest.fixture(autouse=True)
def supplier(api):
    add_supplier(api)
    price = {"from": "2023-01-01", "rate": "0.25", "perDay": "0.20", "feedIn": "0.07"}
    add_product(api, prices=[price])


def finish_the_year(api, clock):
    """The autumn takes 900 kWh and returns 100, so the whole year nets to 200."""
    clock.set("2027-01-01T12:00+01:00")
    send_total(api, "2026-10-01", "2027-01-01", 900)
    send_total(api, "2026-10-01", "2027-01-01", 100, direction="export")
    bill(api, "2027-01-01")
    assert list(audit()) == []
    return [invoice for invoice in invoices(api) if invoice["from"] < "2027"]


def test_a_yearly_contract_is_netted_over_its_whole_settlement_year(api, clock):
    take_over(api, BOOK)
    bill(api, "2026-10-06")
    assert [(each["kind"], each["from"]) for each in invoices(api)] == [
        ("instalment", "2026-10-01")
    ]
    clock.set("2026-12-01T12:00+01:00")
    bill(api, "2026-12-01")

    *instalments, settlement = finish_the_year(api, clock)

    assert [each["from"] for each in instalments] == ["2026-10-01", "2026-11-01", "2026-12-01"]
    assert (settlement["from"], settlement["to"]) == ("2026-01-01", "2027-01-01")
    charged = amounts(settlement)
    assert (charged["supply"], charged["energy_tax"]) == ("50.00", "18.32")
    year = api.get("/contracts/CT-1/preview", {"from": "2026-01-01", "to": "2027-01-01"}).json()
    assert Decimal(settlement["total"]) == Decimal(year["total"]) - 12 * 80


def test_a_monthly_contract_keeps_its_surplus_and_no_earlier_month_is_invoiced_again(api, clock):
    contract = f"CT-1,C-1,{EAN},single,2024-01-01,monthly,,2026-10-01,2026-10-01,"
    take_over(api, BOOK | {"contracts": [f"{CONTRACTS},{YEAR}", contract]})
    assert bill(api, "2026-10-06")["issued"] == 0

    issued = finish_the_year(api, clock)

    assert [each["from"] for each in issued] == ["2026-10-01", "2026-11-01", "2026-12-01"]
    charged = Counter()
    for invoice in issued:
        charged.update({kind: Decimal(amount) for kind, amount in amounts(invoice).items()})
    # The other system paid 600 kWh out at 0.07; that is taken back, and they are netted instead.
    assert [str(charged[kind]) for kind in ("supply", "energy_tax", "feed_in", "grid_fee")] == [
        "50.00",
        "18.32",
        "42.00",
        "92.00",
    ]


def test_the_days_before_a_takeover_wait_for_their_readings_and_are_never_guessed(api, clock):
    contract = f"CT-1,C-1,{EAN},single,2024-01-01,monthly,,2026-10-01,2026-10-01,"
    tables = {name: BOOK[name] for name in ("customers", "connections")}
    answer = take_over(api, tables | {"contracts": [f"{CONTRACTS},{YEAR}", contract]})
    assert [warning.endswith("of: CT-1.") for warning in answer["warnings"]] == [True]
    clock.set("2026-11-20T12:00+01:00")

    sum(estimate_due_gaps(now=timezone.now()))
    api.post("/contracts/CT-1/end", {"on": "2026-11-01"}, expect=200)
    drain()

    assert stored("2026-09-30").missing.all()
    assert stored("2026-10-01").estimated.all()
    assert [each["contract"] for each in bill(api, "2026-11-20")["held"]] == ["CT-1"]
    take_over(api, {"registers": BOOK["registers"]})
    sum(estimate_due_gaps(now=timezone.now()))  # October's export, now that there is any
    bill(api, "2026-11-20")
    assert [(each["kind"], each["from"]) for each in invoices(api)] == [("final", "2026-10-01")]


def book_of(contract, terms="yearly,80.00,2026-10-01,2026-01-01,720.00"):
    return {"contracts": [f"{CONTRACTS},{YEAR}", f"{contract},C-1,{EAN},single,2024-01-01,{terms}"]}


@pytest.mark.parametrize("is_settled", [False, True])
def test_the_replacement_of_a_voided_one_deducts_the_other_systems_instalments(
    api, clock, is_settled
):
    take_over(api, BOOK)
    bill(api, "2026-10-06")
    if is_settled:
        finish_the_year(api, clock)
    form = OpenForm(staff_client(), "/admin/contracts/contract/CT-1/do/void/")
    asked = form.comes_back(reason="Slip")
    assert "invoiced before 1 October 2026 is not credited" in asked.text
    asked.agree()
    drain()

    by_hand = api.post("/contracts", contract_form(id="CT-2", from_="2024-01-01"), expect=409)
    same_id = take_over(api, book_of("CT-1"), query="?partial=true", expect=422)
    take_over(api, book_of("CT-2"))
    finish_the_year(api, clock)

    assert by_hand.json()["code"] == "billed_elsewhere"
    assert "needs a new id" in same_id["detail"]
    year = api.get("/contracts/CT-2/preview", {"from": "2026-01-01", "to": "2027-01-01"}).json()
    issued = sum(Decimal(each["total"]) for each in invoices(api, "CT-2") if each["from"] < "2027")
    assert issued == Decimal(year["total"]) - 720
    assert sum(Decimal(each["total"]) for each in invoices(api)) == 0
    assert_clean_audit()


def test_settled_days_wait_until_the_voided_contract_has_given_them_up(api):
    terms = "monthly,,2026-10-01,2026-10-01,"
    take_over(api, BOOK | book_of("CT-1", terms=terms))
    api.post("/contracts/CT-1/void", expect=200)

    refusal = take_over(api, book_of("CT-2", terms=terms), expect=422)
    drain()

    assert "still billed to CT-1" in refusal["detail"]
    take_over(api, book_of("CT-2", terms=terms))
    assert_clean_audit()
