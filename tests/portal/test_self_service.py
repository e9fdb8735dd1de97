from decimal import Decimal

import pytest

from apps.metering import queries as metering
from kestrel.mail.models import Mail
from tests.support.billing import add_supplier, bill, invoices
from tests.support.bus import drain
from tests.support.contracts import EAN, IBAN, add_household, ean_of
from tests.support.metering import registers, upload_flat, upload_registers
from tests.support.portal import PASSWORD, document, logged_in, text_of

NEW_IBAN = "NL02ABNA0123456789"


@pytest.fixture
def client(api):
    add_household(api, instalment="40.00", from_="2026-08-01")
    return logged_in()


def send(client, path, **form):
    return text_of(client.post(path, form, follow=True))


def figure(page, name):
    return document(page).xpath(f"string(//dt[.='{name}']/../dd)").strip()


def test_taking_the_advised_instalment_puts_the_year_on_track(api, client):
    add_supplier(api)
    upload_flat(api, "2026-08-01", "2026-10-06", 0.1)
    bill(api, "2026-10-06")
    drain("portal.summaries")
    home = client.get("/")
    assert "Too low" in text_of(home)
    assert (figure(home, "Balance"), figure(home, "Next payment")) == ("€120.00", "€120.00")
    advised = figure(home, "We advise").lstrip("€")

    assert "On track" in send(client, f"/account/instalment/{EAN}/", amount=advised)
    assert api.get("/contracts/CT-1").json()["instalment"] == advised


def test_with_nothing_due_the_next_payment_is_the_coming_instalment(api):
    add_household(api, instalment="40.00", from_="2026-10-01")

    home = logged_in().get("/")

    assert figure(home, "Next payment") == "€40.00"
    assert "instalment, invoiced from 1 October 2026" in text_of(home)


def test_the_next_instalment_is_invoiced_at_the_customers_amount(api, client):
    add_supplier(api)
    send(client, f"/account/instalment/{EAN}/", amount="55")

    bill(api, "2026-08-01")

    assert [invoice["total"] for invoice in invoices(api)] == ["55.00"]


@pytest.mark.parametrize("amount", ["0", "39.99", "9999", "55.555", "NaN", "1e400", ""])
def test_an_instalment_outside_the_limits_is_refused(api, client, amount):
    page = client.post(f"/account/instalment/{EAN}/", {"amount": amount})

    assert document(page).find_class("errorlist")
    assert api.get("/contracts/CT-1").json()["instalment"] == "40.00"


def test_a_new_bank_account_takes_the_password_and_is_confirmed_by_mail(api, client):
    def change(**form):
        said = send(client, "/account/bank/", **{"iban": NEW_IBAN, "mandate": "on"} | form)
        return said, api.get("/customers/C-1").json()["iban"]

    said, iban = change(password="wrong")
    assert ("That is not your password" in said, iban) == (True, IBAN)
    said, iban = change(password=PASSWORD, iban="NL02ABNA0123456780")
    assert ("typing mistake" in said, iban) == (True, IBAN)

    said, iban = change(password=PASSWORD, iban="nl02 abna 0123 4567 89")
    assert ("NL02 ABNA 0123 4567 89" in said, iban) == (True, NEW_IBAN)
    assert Mail.objects.get().to == "c1@example.com"


def test_the_password_cannot_be_guessed_at_the_bank_account_page(client):
    form = {"iban": NEW_IBAN, "mandate": "on"}
    for _ in range(5):
        client.post("/account/bank/", form | {"password": "guess"})

    assert client.post("/account/bank/", form | {"password": PASSWORD}).status_code == 429


def test_a_meter_reading_becomes_usage_on_the_same_meter(api, client):
    upload_registers(api, registers("2026-10-01", importNormal=1000, importOffPeak=500))

    said = send(client, f"/account/reading/{EAN}/", import_normal="1030", import_off_peak="520.5")

    drain()
    assert "We have your meter reading" in said
    assert api.get(f"/connections/{EAN}/usage").json()["totals"]["import"] == "50.500"
    assert [each.meter for each in metering.latest_registers(EAN)] == ["M-1"]


def test_a_gas_reading_has_one_field(api, client):
    add_household(api, 2, customer={"id": "C-1"}, connection={"commodity": "gas"})

    send(client, f"/account/reading/{ean_of(2)}/", m3="812.345")

    assert [each.total for each in metering.latest_registers(ean_of(2))] == [Decimal("812.345")]


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"import_normal": "999"}, "lower than the last reading"),
        ({"import_normal": "-1"}, "greater than or equal to 0"),
        ({"import_normal": "1e30"}, "digits"),
        ({"import_off_peak": "1001"}, "required"),
        ({"import_normal": "1001", "export_off_peak": "5"}, "required"),
    ],
)
def test_a_reading_that_cannot_be_right_is_refused(api, client, form, cause):
    upload_registers(api, registers("2026-10-01", 1000))

    assert cause in send(client, f"/account/reading/{EAN}/", **form)
    assert [each.total for each in metering.latest_registers(EAN)] == [1000]


def test_consent_to_quarter_hour_data_can_be_given_and_withdrawn_unless_prices_need_it(api, client):
    def has_consent_after(**form):
        said = send(client, "/account/preferences/", language="en", **form)
        return bool(api.get("/customers/C-1").json()["quarterHourConsentAt"]), "saved" in said

    assert has_consent_after(consent="on") == (True, True)
    assert has_consent_after() == (False, True)

    add_household(api, 2, customer={"id": "C-1"}, product={"pricing": "dynamic"})
    assert has_consent_after() == (True, False)
