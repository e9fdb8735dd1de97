"""The slips that people make, made in Chromium. Each is caught or undone, and the books hold."""

import pytest
from django.contrib.auth.models import Group, User
from playwright.sync_api import expect

from apps.billing.ledger import queries as ledger
from apps.contracts.models import Contract, Customer, Mandate, Price
from tests.support.audit import assert_clean_audit
from tests.support.billing import add_supplier, amounts, bill, invoices, send_days
from tests.support.browser import assert_usable
from tests.support.bus import drain
from tests.support.contracts import (
    add_connection,
    add_customer,
    add_household,
    add_new_address,
    add_product,
    address,
    ean_of,
)
from tests.support.portal import PASSWORD, give_login

pytestmark = [pytest.mark.system, pytest.mark.parametrize("page", ["desktop"], indirect=True)]

expect.set_options(timeout=30_000)

CONTRACTS = "/admin/contracts"


@pytest.fixture(autouse=True)
def books(api):
    add_supplier(api)
    add_household(api, customer={"language": "en"}, from_="2026-09-01", instalment="90.00")
    send_days(api, "2026-09-01", "2026-10-03")
    yield
    assert_clean_audit()


@pytest.fixture
def desk(page):
    User.objects.create_superuser("staff", password=PASSWORD)
    page.goto("/admin/")
    page.get_by_label("Username").fill("staff")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Log in")
    return page


def log_in_as_customer(page):
    page.goto("/login/")
    type_in(page, username=give_login(), password=PASSWORD)
    press(page, "Log in")


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def double_click(page, button):
    """A browser drops the first answer, but has sent both requests."""
    button.evaluate(
        """button => { const body = new FormData(button.form, button);
            fetch(location.href, {method: "POST", body, keepalive: true, redirect: "manual"}); }"""
    )
    with page.expect_navigation():
        button.click()


def sees(page, words):
    expect(page.get_by_text(words).first).to_be_visible()


def type_in(page, **values):
    for name, value in values.items():
        page.locator(f"[name='{name}']").fill(value)
        page.locator(f"[name='{name}']").blur()


def say_yes(page, button):
    page.get_by_label("yes, it is right").check()
    press(page, button)


def test_a_mistyped_year_is_asked_about_and_can_be_voided_after_it_was_billed(api, desk):
    add_connection(api, ean=ean_of(2), address=address(number="14"))
    desk.goto(f"{CONTRACTS}/contract/add/?customer=C-1&connection={ean_of(2)}&product=single")
    type_in(desk, id="K_2401", starts_on="2025-10-01")
    sees(desk, "370 days ago")
    expect(desk.get_by_label("Instalment")).not_to_have_value("")
    sees(desk, "13 invoices for €")
    press(desk, "Save")
    sees(desk, "Nothing is saved yet")
    assert_usable(desk)

    say_yes(desk, "Save")
    bill(api, "2026-10-06")
    desk.get_by_role("link", name="K_2401").first.click()
    desk.get_by_role("link", name="Void").click()
    type_in(desk, reason="A year early")
    sees(desk, "13 credit notes")
    say_yes(desk, "Void")
    drain()

    sees(desk, "K_2401 is void")
    assert ledger.balance("C-1") == 180


def test_a_wrong_end_date_and_a_wrong_price_are_caught(desk):
    desk.goto(f"{CONTRACTS}/contract/CT-1/do/end/")
    type_in(desk, on="2062-11-01")
    press(desk, "End")
    sees(desk, "days ahead")

    desk.goto(f"{CONTRACTS}/product/single/change/")
    type_in(
        desk,
        **{"prices-1-starts_on": "2027-01-01", "prices-1-rate": "26", "prices-1-per_day": "0.2"},
    )
    press(desk, "Save")
    sees(desk, "From then on a year costs €")
    assert (Contract.objects.get().ends_on, Price.objects.count()) == (None, 1)

    type_in(desk, **{"prices-1-rate": "0.26"})
    press(desk, "Save")
    sees(desk, "was changed successfully")


def test_a_second_click_counts_once_and_a_second_tab_loses_nothing(desk):
    desk.goto("/admin/collection/debtor/C-1/do/goodwill/")
    type_in(desk, amount="5", reason="Sorry")
    double_click(desk, desk.locator(".button-form .default"))
    expect(desk.locator(".messagelist")).to_be_visible()

    colleague = desk.context.new_page()
    for tab in (desk, colleague):
        tab.goto(f"{CONTRACTS}/customer/C-1/change/")
    type_in(colleague, vat_id="NL1")
    press(colleague, "Save")
    type_in(desk, name="A. Renamed")
    press(desk, "Save")
    sees(desk, "VAT id: (empty) → NL1")
    press(desk, "Save")

    assert Customer.objects.values_list("name", "vat_id").get() == ("A. Renamed", "NL1")
    assert ledger.balance("C-1") == -5


def test_a_new_customer_is_added_once_and_anothers_address_is_asked_about(desk):
    desk.goto(f"{CONTRACTS}/customer/add/")
    type_in(desk, name="B. Newcomer", email="C1@example.com")
    press(desk, "Save")
    sees(desk, "already the e-mail address of A. Example")

    type_in(desk, email="b@example.com")
    double_click(desk, desk.get_by_role("button", name="Save", exact=True))

    assert Customer.objects.exclude(pk="C-1").get().email == "b@example.com"


def test_a_price_stays_out_of_a_fixed_term_and_a_forgotten_waiver_is_made_up_for(api, desk):
    add_product(api, code="cheap", prices=[{"from": "2023-01-01", "rate": "0.1", "perDay": "0.2"}])
    api.patch("/products/single", {"comparable": "cheap"}, expect=200)
    api.patch("/contracts/CT-1", {"fixedUntil": "2027-09-01"}, expect=200)
    desk.goto(f"{CONTRACTS}/product/single/change/")
    price = {"starts_on": "2027-01-01", "rate": "0.26", "per_day": "0.2"}
    type_in(desk, **{f"prices-1-{name}": value for name, value in price.items()})
    press(desk, "Save")
    sees(desk, "inside a fixed term on 1 January 2027")

    desk.goto(f"{CONTRACTS}/contract/CT-1/do/end/")
    type_in(desk, on="2026-10-01")
    sees(desk, "The exit fee is €")
    press(desk, "End")
    drain()
    desk.goto(f"{CONTRACTS}/contract/CT-1/do/end/")
    desk.get_by_label("Waive exit fee").check()
    press(desk, "End")
    drain()

    assert ["exit_fee" in amounts(each) for each in invoices(api)] == [True, True, False]


def test_an_anonymised_customer_is_not_named_again_from_a_page_that_was_open(api, desk):
    add_customer(api, id="C-2", name="B. Gone", email="b@example.com")
    earlier = desk.context.new_page()
    earlier.goto(f"{CONTRACTS}/customer/C-2/change/")
    desk.goto(f"{CONTRACTS}/customer/C-2/do/anonymise/")
    press(desk, "Anonymise")

    press(earlier, "Save")

    sees(earlier, "Nothing is saved")
    assert Customer.objects.get(pk="C-2").name == "Anonymised"


def test_a_double_click_on_the_bank_form_signs_one_mandate(page):
    log_in_as_customer(page)
    page.goto("/account/bank/")
    page.get_by_label("You may collect").check()
    type_in(page, iban="NL02ABNA0123456789", password=PASSWORD)

    double_click(page, page.locator("main form button").last)

    sees(page, "NL02 ABNA 0123")
    assert Mandate.objects.filter(iban="NL02ABNA0123456789").count() == 1


def test_a_customer_moves_to_a_home_without_gas_and_mends_the_day_of_moving_in(api, page):
    add_household(
        api, 2, customer={"id": "C-1"}, connection={"commodity": "gas"}, from_="2026-09-01"
    )
    send_days(api, "2026-09-01", "2026-10-03", ean=ean_of(2), unit="m3")
    add_new_address(api)
    log_in_as_customer(page)

    page.goto("/moves/")
    type_in(page, postcode="1011 AB", number="3", move_out_on="2026-10-01", move_in_on="2026-12-01")
    press(page, "Announce the move")
    drain()
    page.reload()
    sees(page, "Your gas contract does not move along, and ends on 1 October 2026")
    page.get_by_role("link", name="Change the dates").click()
    type_in(page, move_in_on="2026-10-02")
    press(page, "Save")
    drain()

    running = Contract.objects.get(ends_on=None)
    assert (running.connection.street, str(running.starts_on)) == ("Molenweg", "2026-10-02")


def test_a_price_that_was_announced_by_mistake_is_called_off(desk):
    desk.goto(f"{CONTRACTS}/product/single/change/")
    price = {"starts_on": "2027-01-01", "rate": "0.26", "per_day": "0.2"}
    type_in(desk, **{f"prices-1-{name}": value for name, value in price.items()})
    press(desk, "Save")
    drain()

    desk.goto(f"{CONTRACTS}/product/single/change/")
    desk.locator("[name='prices-1-DELETE']").check()
    press(desk, "Save")
    drain()

    desk.goto("/admin/mail/mail/")
    sees(desk, "The price change of 1 January 2027 is off")
    assert Price.objects.count() == 1


def test_a_double_click_writes_off_once(api, desk):
    bill(api, "2026-10-06")
    desk.goto("/admin/collection/debtor/C-1/do/write_off/")
    type_in(desk, amount="20", reason="Gone")

    double_click(desk, desk.locator(".button-form .default"))

    expect(desk.locator(".messagelist")).to_be_visible()
    assert ledger.balance("C-1") == 160


def test_support_is_not_offered_to_anonymise_and_cannot_by_its_address(api, desk):
    add_customer(api, id="C-2", name="B. Gone", email="b@example.com")
    User.objects.update(is_superuser=False)
    User.objects.get().groups.set(Group.objects.filter(name="Support"))

    desk.goto(f"{CONTRACTS}/customer/C-2/change/")

    sees(desk, "B. Gone")
    expect(desk.get_by_role("link", name="Anonymise")).to_have_count(0)
    assert desk.request.get(f"{CONTRACTS}/customer/C-2/do/anonymise/").status == 403
