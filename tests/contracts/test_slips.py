"""Slips with contracts, prices and customers: refused, asked about, or taken back."""

from decimal import Decimal

import pytest

from apps.billing.ledger import queries as ledger
from apps.contracts.models import Contract, Customer
from kestrel.mail.models import Mail
from tests.support.audit import assert_clean_audit
from tests.support.bank import entry
from tests.support.billing import add_supplier, amounts, bill, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import (
    EAN,
    IBAN,
    add_contract,
    add_household,
    add_product,
    contract_form,
)
from tests.support.forms import OpenForm

ENGLISH = {"language": "en"}
FIRST = {"from": "2023-01-01", "rate": "0.25", "perDay": "0.20"}
PRICES = "/products/single/prices"


def price(start, rate="0.28"):
    return {"from": start, "rate": rate, "perDay": "0.20"}


def mailed():
    drain()
    return [(mail.customer_id, mail.subject) for mail in Mail.objects.order_by("key")]


def test_a_voided_contract_is_credited_and_the_right_one_is_billed_for_its_days(api):
    add_supplier(api)
    add_household(api, from_="2026-08-01", invoicing="monthly")
    send_days(api, "2026-08-01", "2026-10-01")
    bill(api, "2026-10-06")

    voided = api.post("/contracts/CT-1/void", {"reason": "A month early"}, expect=200).json()
    drain()

    assert voided["status"] == "canceled"
    assert [each["kind"] for each in invoices(api)] == ["settlement"] * 2 + ["credit_note"] * 2
    assert ledger.balance("C-1") == 0
    add_contract(api, id="CT-2", from_="2026-09-01", invoicing="monthly")
    assert bill(api, "2026-10-06")["issued"] == 1
    assert_clean_audit()


@pytest.mark.parametrize("arranged", ["debit", "plan"])
def test_what_was_arranged_for_a_voided_contract_is_not_asked_a_second_time(api, bank, arranged):
    add_household(api, from_="2026-09-01", invoicing="monthly")
    send_days(api, "2026-09-01", "2026-10-01")
    bill(api, "2026-10-06")
    total = invoices(api)[0]["total"]
    if arranged == "debit":
        file = bank.collect()
        api.post(f"/collections/{file.id}/sent", expect=200)
    else:
        plan = {"terms": 3, "firstDueOn": "2026-10-20"}
        api.post("/customers/C-1/payment-plans", plan, expect=201)

    api.post("/contracts/CT-1/void", expect=200)
    add_contract(api, id="CT-2", from_="2026-09-01", invoicing="monthly")
    assert bill(api, "2026-10-06")["issued"] == 0  # Its days are not credited yet.
    drain()
    api.post("/collections", {"collectOn": "2026-10-30"}, expect=409)
    assert bill(api, "2026-10-06")["issued"] == 1

    if arranged == "debit":
        api.post("/collections", {"collectOn": "2026-10-30"}, expect=409)
        bank.report(entry(total, batch=file.id))
    assert ledger.balance("C-1") == (0 if arranged == "debit" else Decimal(total))
    assert_clean_audit()


def test_a_refusal_and_a_hold_have_their_dates_written_out_for_staff(api, staff):
    add_supplier(api)
    add_household(api, from_="2026-09-01", invoicing="monthly")
    bill(api, "2026-10-06")

    refused = OpenForm(staff, "/admin/contracts/contract/CT-1/do/end/").comes_back(on="2026-08-01")

    assert "starts on 1 September 2026, so" in refused.text
    assert "from 1 September 2026 00:00" in staff.get("/admin/billing/hold/").text


def test_a_voided_contract_keeps_a_page_that_says_so(api, staff):
    add_household(api)
    OpenForm(staff, "/admin/contracts/contract/CT-1/do/void/").send(reason="Wrong address")

    page = staff.get("/admin/contracts/contract/CT-1/change/").text
    assert "supplies no day. Wrong address" in page
    assert "/do/" not in page


@pytest.mark.parametrize(("voided", "left"), [("first", []), ("second", [("CT-1", None)])])
def test_voiding_takes_along_what_follows_and_restores_what_came_before(api, voided, left):
    add_household(api)
    add_product(api, pricing="dual")
    body = {"product": "dual", "from": "2026-11-01"}
    ids = {"first": "CT-1", "second": api.post("/contracts/CT-1/change-product", body).json()["id"]}

    api.post(f"/contracts/{ids[voided]}/void", expect=200)

    assert [*Contract.objects.values_list("pk", "ends_on")] == left


def test_a_new_price_stays_out_of_fixed_terms_unless_it_is_a_correction(api):
    add_household(api, 1, fixedUntil="2027-06-01")
    add_household(api, 2, fixedUntil="2027-03-01")
    add_household(api, 3, fixedUntil="2027-01-01")

    refusal = api.post(PRICES, price("2027-01-01"), expect=409).json()

    assert (refusal["code"], refusal["detail"][:12]) == ("fixed_term", "2 contracts ")
    api.post(PRICES, price("2027-06-01"), expect=201)
    api.post(f"{PRICES}?correction=true", price("2023-01-01"), expect=201)


def test_households_and_businesses_hear_of_a_price_change_and_that_it_is_off(api, clock):
    add_household(api, 1, customer=ENGLISH)
    add_household(api, 2, customer=ENGLISH | {"kind": "business"})
    api.post(PRICES, price("2027-01-01"), expect=201)
    assert [customer for customer, _ in mailed()] == ["C-1", "C-2"]
    Mail.objects.all().delete()

    clock.set("2026-12-20T09:00:00+01:00")
    api.put(PRICES, {"prices": [FIRST]}, expect=200)

    off = "The price change of 1 January 2027 is off"
    assert mailed() == [("C-1", off), ("C-2", off)]


def test_a_price_that_the_old_system_announced_needs_no_month_and_no_mail(api):
    add_household(api)
    api.post(PRICES, price("2026-10-15"), expect=409)

    api.post(f"{PRICES}?noticeGiven=true", price("2026-10-15"), expect=201)

    assert mailed() == []


def test_ending_again_waives_a_fee_that_has_been_invoiced(api, staff):
    add_supplier(api)
    add_product(api, code="cheap", prices=[price("2023-01-01", "0.10")])
    add_household(api, product={"comparable": "cheap"}, from_="2026-09-01", fixedUntil="2027-09-01")
    send_days(api, "2026-09-01", "2026-10-01")
    api.post("/contracts/CT-1/end", {"on": "2026-10-01"}, expect=200)
    drain()

    form = OpenForm(staff, "/admin/contracts/contract/CT-1/do/end/")
    assert form.send(waive_exit_fee="on").status_code == 302
    drain()

    with_fee, credit_note, without = invoices(api)
    assert Decimal(amounts(with_fee)["exit_fee"]) > 0
    assert (credit_note["kind"], without["kind"]) == ("credit_note", "final")
    assert "exit_fee" not in amounts(without)
    assert api.post("/contracts/CT-1/reopen", expect=200).json()["to"] is None


def test_an_anonymised_customer_is_locked(api, staff):
    add_supplier(api)
    add_household(api, from_="2026-09-01", to="2026-10-01")
    send_days(api, "2026-09-01", "2026-10-01")
    bill(api, "2026-10-06")
    OpenForm(staff, "/admin/collection/debtor/C-1/do/write_off/").send_anyway(reason="Gone")
    opened_before = OpenForm(staff, "/admin/contracts/customer/C-1/change/")
    OpenForm(staff, "/admin/contracts/customer/C-1/do/anonymise/").send()

    assert "is anonymised" in staff.get(opened_before.send().url).text
    answers = [
        api.patch("/customers/C-1", {"name": "A. Example"}),
        api.post("/customers/C-1/bank-account", {"iban": IBAN}),
        api.put("/customers/C-1/consent", {}),
        api.post("/contracts/CT-1/reopen"),
        api.post("/contracts/CT-1/void"),
        api.post("/contracts", contract_form(id="CT-2", from_="2026-10-01")),
    ]
    assert {answer.json()["code"] for answer in answers} == {"anonymised"}
    assert Customer.objects.get().name == "Anonymised"


def test_another_customers_address_is_asked_about_once(api, staff):
    add_household(api, 1)
    add_household(api, 2)
    url = "/admin/contracts/customer/C-2/change/"

    asked = OpenForm(staff, url).comes_back(email="C1@example.com")

    assert "already the e-mail address of A. Example (C-1)" in asked.text
    assert Customer.objects.get(pk="C-2").email == "c2@example.com"
    assert asked.agree().status_code == 302
    assert OpenForm(staff, url).send(name="Renamed").status_code == 302


@pytest.mark.parametrize(
    ("page", "typed", "said"),
    [
        ("connection", {"ean": EAN[:-1], "commodity": "gas"}, "An EAN has 18 digits."),
        (
            "product",
            {"code": "d", "name": "D", "commodity": "electricity", "pricing": "dual"}
            | {"prices-0-starts_on": "2026-01-01", "prices-0-per_day": "1", "prices-0-rate": "1"},
            "normal and off-peak",
        ),
    ],
)
def test_a_refusal_uses_the_words_of_the_page(staff, page, typed, said):
    assert said in OpenForm(staff, f"/admin/contracts/{page}/add/").comes_back(**typed).text
