import pytest
from django.test import Client

from apps.contracts.models import Customer
from tests.support.contracts import add_household
from tests.support.forms import OpenForm
from tests.support.portal import PASSWORD, logged_in, mailed_link, text_of


@pytest.fixture(autouse=True)
def accounts(api):
    add_household(api, 1)
    add_household(api, 2, customer={"name": "Example Bakery", "email": "C1@example.com"})
    add_household(api, 3, customer={"name": "A Stranger"})


def choose(client, account):
    return OpenForm(client, "/account/choose/").send(account=account)


def test_one_login_chooses_between_the_accounts_of_its_address():
    customer = logged_in()

    assert choose(customer, "C-3").status_code == 200
    assert choose(customer, "C-2").status_code == 302
    assert "This is the account of Example Bakery" in text_of(customer.get("/account/"))


def test_a_login_from_a_mailed_link_has_them_all_too():
    customer = Client()
    customer.post("/password/reset/", {"email": "c1@example.com"})
    form = OpenForm(customer, customer.get(mailed_link()).url)
    form.send(new_password1=PASSWORD, new_password2=PASSWORD)

    assert "Choose an account" in text_of(customer.get("/account/"))


def test_being_given_a_strangers_address_does_not_open_their_account(api):
    customer = logged_in()
    api.patch("/customers/C-1", {"email": "c3@example.com"}, expect=200)
    OpenForm(customer, "/account/password/").send(password=PASSWORD, new_password="another one 1")

    assert choose(customer, "C-3").status_code == 200
    assert choose(customer, "C-2").status_code == 200


def test_a_form_for_one_account_never_changes_the_other():
    customer = logged_in()
    form = OpenForm(customer, "/account/bank/")
    choose(customer, "C-2")

    again = form.comes_back(iban="NL02ABNA0123456789", password=PASSWORD, mandate="on")

    assert "(C-1) → Example Bakery (C-2)" in again.text
    assert PASSWORD not in again.response.text
    assert not Customer.objects.filter(iban="NL02ABNA0123456789")
