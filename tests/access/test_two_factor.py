from datetime import timedelta
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice

PAGE = "/admin/two-factor/"


def log_in():
    client = Client()
    client.post("/admin/login/", {"username": "desk", "password": "a long password"})
    return client


def code():
    return f"{totp(TOTPDevice.objects.get().bin_key):06}"


@pytest.fixture
def account(db, clock):
    User.objects.create_superuser("desk", password="a long password")


@pytest.fixture
def switched_on(account, clock):
    client = log_in()
    assert "QR code" in client.get(PAGE).text
    client.post(PAGE, {"code": code()})
    clock.advance(timedelta(minutes=1))


def test_a_setup_that_was_not_finished_locks_nobody_out(account):
    log_in().get(PAGE)

    assert log_in().get("/admin/").status_code == 200


def test_the_password_alone_opens_nothing_once_it_is_on(switched_on):
    client = log_in()

    assert client.get("/admin/auth/user/").url.startswith(PAGE)
    assert client.get("/").url.startswith(PAGE)
    assert "QR code" not in client.get(PAGE).text


def test_the_right_code_leads_to_the_page_that_was_asked_for(switched_on):
    client = log_in()

    response = client.post(client.get("/admin/auth/user/").url, {"code": code()})

    assert response.url == "/admin/auth/user/"
    assert client.get(response.url).status_code == 200


def test_a_code_works_once(switched_on):
    used = code()
    log_in().post(PAGE, {"code": used})
    client = log_in()

    assert "wrong or used" in client.post(PAGE, {"code": used}).text
    assert client.get("/admin/").status_code == 302


def test_a_setting_makes_everyone_set_it_up(account, settings):
    settings.KESTREL_REQUIRE_TWO_FACTOR = True

    assert "QR code" in log_in().get("/admin/", follow=True).text


def test_a_lost_phone_is_reset_from_the_command_line(switched_on):
    call_command("reset_two_factor", "desk", stdout=StringIO())

    assert log_in().get("/admin/").status_code == 200
