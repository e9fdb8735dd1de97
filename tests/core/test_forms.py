"""What holds for every form: it counts once, and an old page overwrites and loses nothing."""

import pytest

from apps.billing.ledger import queries as ledger
from apps.contracts.models import Customer, Price
from kestrel.core.notation import spelt_out
from tests.support.contracts import add_household
from tests.support.database import at_once
from tests.support.forms import OpenForm
from tests.support.portal import logged_in
from tests.support.staff import staff_client

CUSTOMER = "/admin/contracts/customer/C-1/change/"
PRODUCT = "/admin/contracts/product/single/change/"
GOODWILL = "/admin/collection/debtor/C-1/do/goodwill/"


@pytest.fixture(autouse=True)
def household(api):
    return add_household(api)


def test_a_double_click_adds_one_customer_and_a_new_page_another(staff):
    form = OpenForm(staff, "/admin/contracts/customer/add/")
    first, second = form.send(name="B. Example"), form.send(name="B. Example")

    assert first.url == second.url
    assert "counted once" in staff.get(second.url).text
    assert Customer.objects.filter(name="B. Example").count() == 1
    OpenForm(staff, form.url).send(name="B. Example")
    assert Customer.objects.filter(name="B. Example").count() == 2


def test_two_clicks_at_the_same_instant_give_goodwill_once(staff):
    form = OpenForm(staff, GOODWILL)

    answers = at_once(*[lambda: form.send(amount="5", reason="Sorry")] * 3)

    assert [answer.status_code for answer in answers] == [302] * 3
    assert ledger.balance("C-1") == -5


def test_a_refused_form_can_be_sent_again_as_it_is(api, staff):
    form = OpenForm(staff, "/admin/contracts/customer/C-1/do/change_bank_account/")

    assert [form.send(iban="NL00").status_code for _ in range(2)] == [200, 200]


def test_two_colleagues_who_edit_one_customer_both_keep_their_change(staff):
    mine = OpenForm(staff, CUSTOMER)
    OpenForm(staff_client("Support"), CUSTOMER).send(email="new@example.com")

    again = mine.comes_back(name="A. Renamed")

    assert "c1@example.com → new@example.com" in again.text
    assert Customer.objects.get().name == "A. Example"
    assert again.send().status_code == 302
    assert Customer.objects.values_list("name", "email").get() == ("A. Renamed", "new@example.com")


def test_of_two_who_save_at_the_same_instant_one_is_shown_the_other(staff):
    mine, theirs = OpenForm(staff, CUSTOMER), OpenForm(staff_client("Support"), CUSTOMER)

    answers = at_once(lambda: mine.send(name="Mine"), lambda: theirs.send(name="Theirs"))

    assert sorted(answer.status_code for answer in answers) == [200, 302]


def test_two_colleagues_who_add_a_price_to_one_product_both_keep_it(staff):
    def price(day, rate):
        return {"prices-1-starts_on": day, "prices-1-rate": rate, "prices-1-per_day": "0.20"}

    mine = OpenForm(staff, PRODUCT)
    OpenForm(staff_client("Billing"), PRODUCT).send(**price("2027-01-01", "0.26"))

    again = mine.comes_back(**price("2027-07-01", "0.27"))

    assert "Price 1 January 2027" in again.text
    assert again.send().status_code == 302
    assert [float(each.rate) for each in Price.objects.order_by("starts_on")] == [0.25, 0.26, 0.27]


def test_a_button_that_was_opened_before_a_change_shows_it_and_keeps_what_was_typed(api, staff):
    form = OpenForm(staff, "/admin/contracts/contract/CT-1/do/end/")
    api.patch("/contracts/CT-1", {"instalment": "90.00"}, expect=200)

    again = form.comes_back(on="2026-12-01", reason="Emigrates")

    assert "(empty) → 90.00" in again.text
    assert (again.values["on"], again.values["reason"]) == ("2026-12-01", "Emigrates")


def test_an_old_tab_of_the_portal_does_not_undo_a_newer_choice(clock):
    customer = logged_in()
    old, new = (OpenForm(customer, "/account/preferences/") for _ in range(2))
    new.send(consent="on")

    again = old.comes_back(monthly_mail=None)

    assert "What you typed is kept" in again.text
    assert "consent" in again.values
    assert "monthly_mail" not in again.values


def test_dates_in_a_message_are_spelt_out_but_not_in_an_id_or_a_quoted_value():
    kept = "CT-2026-01-01, '2026-01-01', 2026-01-01.csv and 2026-13-45"

    assert spelt_out(f"{kept} (from 2026-10-01).") == f"{kept} (from 1 October 2026)."
