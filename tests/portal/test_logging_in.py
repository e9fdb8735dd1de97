from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client

from apps.contracts import queries
from apps.portal import operations
from kestrel.core.refusals import Conflict
from kestrel.mail.models import Mail
from tests.support.contracts import add_household
from tests.support.portal import PASSWORD, give_login, logged_in, mailed_link, text_of

EMAIL = "c1@example.com"
NEW = "another sample password"


@pytest.fixture(autouse=True)
def household(api):
    return add_household(api)


def log_in(name=EMAIL, password=PASSWORD, page="/login/"):
    return Client().post(page, {"username": name, "password": password}).status_code


def choose_password(link, password=NEW):
    client = Client()
    form = client.get(link, follow=True)
    chosen = {"new_password1": password, "new_password2": password}
    return text_of(client.post(form.request["PATH_INFO"], chosen, follow=True))


def test_a_customer_logs_in_with_their_present_address_in_any_case(api):
    give_login()
    assert log_in(" C1@Example.COM ") == 302
    assert log_in(password="wrong") == 200

    api.patch("/customers/C-1", {"email": "new@example.com"}, expect=200)
    assert (log_in(), log_in("new@example.com")) == (200, 302)


def test_guessing_pauses_that_account_alone_for_a_while(api, clock):
    add_household(api, 2)
    give_login()
    guesses = [
        log_in(name, "guess") for name in [EMAIL, EMAIL.upper(), EMAIL, EMAIL.title(), EMAIL]
    ]

    assert guesses == [200, 200, 200, 200, 429]
    assert log_in() == 429
    assert log_in(give_login("C-2")) == 302
    clock.advance(timedelta(minutes=16))
    assert log_in() == 302


def test_the_brake_covers_the_admins_login_too():
    User.objects.create_superuser("boss", password=PASSWORD)
    assert log_in("boss", page="/admin/login/") == 302

    for _ in range(5):
        log_in("boss", "guess", page="/admin/login/")

    assert log_in("boss", page="/admin/login/") == 429


def test_staff_and_customers_cannot_use_each_others_door():
    User.objects.create_superuser("boss", password=PASSWORD)

    assert log_in("boss") == 200
    assert log_in(give_login(), page="/admin/login/") == 200
    assert logged_in().get("/admin/").status_code == 302


def test_an_invitation_lets_the_customer_choose_a_password_once():
    operations.invite(queries.customer("C-1"))
    link = mailed_link()

    assert "too common" in choose_password(link, "password")
    assert "Your password is saved" in choose_password(link)
    assert "no longer works" in choose_password(link, "a third sample password")
    assert log_in(password=NEW) == 302


@pytest.mark.parametrize("spoil", ["time", "address"])
def test_a_link_stops_working_with_age_or_a_new_address(api, clock, spoil):
    operations.invite(queries.customer("C-1"))
    if spoil == "time":
        clock.advance(timedelta(days=3, minutes=1))
    else:
        api.patch("/customers/C-1", {"email": "new@example.com"}, expect=200)

    assert "no longer works" in choose_password(mailed_link())


def test_no_link_is_mailed_for_a_login_that_is_staffs():
    give_login()
    User.objects.update(is_staff=True)

    Client().post("/password/reset/", {"email": EMAIL})
    with pytest.raises(Conflict, match="staff account"):
        operations.invite(queries.customer("C-1"))

    assert not Mail.objects.exists()


def test_a_reset_ends_the_pause_and_every_other_session():
    elsewhere = logged_in()
    for _ in range(5):
        log_in(password="guess")

    Client().post("/password/reset/", {"email": EMAIL})
    choose_password(mailed_link())

    assert log_in(password=NEW) == 302
    assert elsewhere.get("/").status_code == 302


def test_a_reset_neither_reveals_an_address_nor_floods_it():
    def ask(email):
        return text_of(Client().post("/password/reset/", {"email": email}, follow=True))

    assert ask(EMAIL) == ask(EMAIL) == ask("nobody@example.com")
    assert [mail.to for mail in Mail.objects.all()] == [EMAIL]


def test_logging_in_never_leads_to_another_site():
    form = {"username": give_login(), "password": PASSWORD, "next": "https://example.com/"}

    assert Client().post("/login/", form)["Location"] == "/"


def test_changing_the_password_takes_the_old_one_and_keeps_this_session():
    client = logged_in()

    def change(old):
        form = {"password": old, "new_password": NEW}
        return text_of(client.post("/account/password/", form, follow=True))

    assert "That is not your password" in change("wrong")
    assert "Your password is saved" in change(PASSWORD)
    assert (log_in(), log_in(password=NEW)) == (200, 302)
