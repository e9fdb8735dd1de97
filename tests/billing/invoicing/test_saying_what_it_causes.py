"""Forms that lead to money say how much, and a chosen instalment is respected."""

from decimal import Decimal

import pytest

from apps.billing.models import BillRun, Invoice, TaxRow
from apps.contracts.models import Contract, Price
from kestrel.mail.models import Mail
from tests.support.billing import add_supplier, bill, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import (
    EAN,
    add_connection,
    add_customer,
    add_household,
    add_product,
)
from tests.support.forms import OpenForm

CONTRACT = "/admin/contracts/contract/CT-1"


@pytest.fixture(autouse=True)
def supplier(api):
    add_supplier(api)


@pytest.fixture
def sign_up(api, staff):
    add_customer(api), add_connection(api), add_product(api)
    form = OpenForm(staff, "/admin/contracts/contract/add/")
    form.values |= {"id": "CT-1", "customer": "C-1", "connection": EAN, "product": "single"}
    return form


def said(form):
    return " ".join(form.page.get_element_by_id("consequence").text_content().split())


def test_a_mistyped_year_is_asked_about_in_invoices_and_euros(api, sign_up):
    asked = sign_up.comes_back(starts_on="2006-12-01", instalment="150")

    assert "1 December 2006 is 7,249 days ago" in said(asked)
    assert "46 invoices for €6,900.00" in said(asked)
    assert not Contract.objects.exists()
    assert asked.agree().status_code == 302
    assert bill(api, "2026-10-06")["total"] == "6900.00"
    assert invoices(api)[0]["from"] == "2023-01-01"  # the product's first price


def test_a_yes_holds_only_for_the_figures_that_were_shown(sign_up):
    asked = sign_up.comes_back(starts_on="2025-12-01", instalment="150")
    asked.values["starts_on"] = "2024-12-01"

    assert asked.agree().status_code == 200
    assert not Contract.objects.exists()


def test_a_contract_without_an_instalment_is_proposed_one(staff, sign_up):
    shown = sign_up.comes_back(starts_on="2026-11-01", _preview="1")
    proposal = f"We propose €{shown.page.find('.//data').get('value')} a month"
    assert proposal in said(shown)
    assert not Contract.objects.exists()

    assert proposal in staff.get(shown.send().url).text
    assert proposal in staff.get(f"{CONTRACT}/change/").text


@pytest.mark.parametrize(
    ("page", "typed", "words"),
    [
        ("do/end", {"on": "2027-11-01"}, "391 days ahead"),
        ("do/change_product", {"product": "dual", "starts_on": "2026-01-10"}, "269 days ago"),
        ("do/void", {"reason": "Wrong"}, "10 credit notes for €1,000.00"),
        ("change", {"instalment": "10000"}, "At €10,000.00 a month"),
    ],
)
def test_an_unusual_change_to_a_contract_waits_for_a_yes(api, staff, page, typed, words):
    add_household(api, instalment="100.00")
    add_product(api, pricing="dual")
    bill(api, "2026-10-06")
    before = [*Contract.of_any_status.values()]

    asked = OpenForm(staff, f"{CONTRACT}/{page}/").comes_back(**typed)

    assert words in said(asked)
    assert [*Contract.of_any_status.values()] == before
    assert asked.agree().status_code == 302
    assert [*Contract.of_any_status.values()] != before


def test_ending_names_the_exit_fee_and_reopening_the_credit_note(api, staff):
    add_product(api, code="cheap", prices=[{"from": "2023-01-01", "rate": "0.1", "perDay": "0"}])
    add_household(api, product={"comparable": "cheap"}, from_="2026-09-01", fixedUntil="2027-09-01")
    send_days(api, "2026-09-01", "2026-10-01")

    shown = OpenForm(staff, f"{CONTRACT}/do/end/").comes_back(on="2026-10-01", _preview="1")
    shown.send()
    drain()

    total = f"€{Invoice.objects.get().total:,}"
    assert f"1 invoice for {total}" in said(shown)
    assert "The exit fee is €" in said(shown)
    assert f"1 credit note for {total}" in said(OpenForm(staff, f"{CONTRACT}/do/reopen/"))
    crediting = f"/admin/billing/invoice/{Invoice.objects.get().pk}/do/credit_note/"
    assert f"credits {total} for 30 days" in said(OpenForm(staff, crediting))


def test_a_misplaced_decimal_point_in_a_price_is_asked_about(api, staff):
    add_household(api, from_="2026-09-01", invoicing="monthly")
    send_days(api, "2026-09-01", "2026-10-01")
    bill(api, "2026-10-06")
    form = OpenForm(staff, "/admin/contracts/product/single/change/")

    asked = form.comes_back(**{"prices-0-rate": "2.5", "correction": "on"})

    assert "1 contract" in said(asked)
    assert "charges €784.08 more" in said(asked)  # 288 kWh x 2.25 x 1.21
    assert Price.objects.get().rate == Decimal("0.25")


def test_grid_fees_and_taxes_say_what_a_year_will_cost(api, staff):
    on_shared_fees = {"gridFees": None, "gridOperator": "Grid", "expectedYearlyUse": 20_000}
    add_household(api, connection=on_shared_fees)
    fee = {"grid_operator": "Grid", "capacity": "3 x 25", "starts_on": "2026-11-01"}
    row = TaxRow.objects.get(starts_on="2026-01-01")
    taxes = OpenForm(staff, f"/admin/billing/taxrow/{row.pk}/change/")
    assert taxes.values["vat"] == "21%"

    for asked in (
        OpenForm(staff, "/admin/contracts/sharedgridfee/add/").comes_back(**fee, per_day="105"),
        taxes.comes_back(vat="2.1%"),
    ):
        assert "a year costs €" in said(asked)
        assert "_agreed" in asked.response.text


def test_a_bill_run_names_a_contract_with_years_of_invoices_and_a_dry_run_has_each(api, staff):
    add_household(api, 1, from_="2026-10-01", instalment="100.00")
    add_household(api, 2, from_="2024-10-01", instalment="150.00")

    form = OpenForm(staff, "/admin/billing/billrun/do/start/")
    assert "26 invoices for €3,850.00" in said(form)
    assert "CT-2, from 1 October 2024, gets 25 invoices" in said(form.comes_back())
    assert not BillRun.objects.exists()

    run = bill(api, "2026-10-06", dryRun=True)
    assert run["amounts"] == [
        {"contract": "CT-2", "invoices": 25, "total": "3750.00"},
        {"contract": "CT-1", "invoices": 1, "total": "100.00"},
    ]
    page = f"/admin/billing/billrun/{run['id']}"
    assert "€3,750.00" in staff.get(f"{page}/change/").text
    assert b"CT-2,25,3750.00" in b"".join(staff.get(f"{page}/do/download/").streaming_content)


@pytest.mark.parametrize(
    ("chosen_on", "amount", "stands", "is_told"),
    [
        ("2026-09-10", "200.00", True, False),
        ("2026-09-10", "20.00", False, True),
        ("2026-08-31", "200.00", False, False),
    ],
)
def test_an_instalment_of_the_last_month_stands_within_the_limits(
    api, clock, chosen_on, amount, stands, is_told
):
    add_household(api, customer={"language": "en"}, from_="2025-10-01", instalment="100.00")
    send_days(api, "2025-10-01", "2026-10-01")
    clock.set(f"{chosen_on}T12:00:00+02:00")
    api.patch("/contracts/CT-1", {"instalment": amount}, expect=200)
    clock.set("2026-10-06T12:00:00+02:00")

    bill(api, "2026-10-06")

    assert (invoices(api)[-1]["total"] == amount) == stands
    told = Mail.objects.filter(key__startswith="instalment:", body__contains=f"€{amount}")
    assert told.exists() == is_told
