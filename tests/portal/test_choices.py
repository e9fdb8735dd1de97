"""Withdrawing, changing product, giving notice and the offer before a fixed term ends."""

from datetime import timedelta

import pytest
from django.test import Client

from apps.portal.tasks import send_renewal_offers
from kestrel.mail.attachments import make_attachment
from tests.support import pdfs
from tests.support.billing import send_days
from tests.support.bus import drain
from tests.support.contracts import EAN, EXTRAS, WINDOWS, add_household, add_product
from tests.support.forms import OpenForm
from tests.support.joining import errors, join, open_shop
from tests.support.portal import logged_in, text_of
from tests.support.switching import mails

PRODUCT, NOTICE = f"/account/contract/{EAN}/product/", f"/account/contract/{EAN}/notice/"
ENGLISH = {"language": "en"}


@pytest.fixture(autouse=True)
def shop(api):
    open_shop(api)
    add_product(api, pricing="dual")


def contracts(api):
    found = sorted(api.get("/contracts").json()["items"], key=lambda each: each["from"])
    return [(each["product"], each["from"], each["to"]) for each in found]


def change(customer, product, on):
    page = OpenForm(customer, f"{PRODUCT}?product={product}&on={on}")
    return page.send(terms="on", consent="on")


def test_one_click_withdraws_a_sign_up_for_fourteen_days(api, clock):
    join(api)
    customer_id = api.get("/customers").json()["items"][0]["id"]
    clock.advance(timedelta(days=14))
    button = OpenForm(logged_in(customer_id), "/account/withdraw/")
    assert "Withdraw my sign-up" in text_of(button.client.get("/account/"))

    clock.advance(timedelta(days=1))
    button.send()
    assert len(contracts(api)) == 1
    clock.advance(timedelta(days=-1))
    OpenForm(button.client, "/account/withdraw/").send()
    assert contracts(api) == []


def test_the_mailed_link_withdraws_too(api):
    page = Client().post(join(api), {"withdraw": ""}, follow=True)
    assert "Your sign-up is withdrawn" in text_of(page)
    assert contracts(api) == []


def test_a_customer_changes_product_on_their_own_usage_and_gets_the_contract(api):
    add_household(api, product={"pricing": "dual"}, customer=ENGLISH, instalment="10.00")
    send_days(api, "2026-08-01", "2026-10-01", "0.2")
    drain("portal.summaries")
    customer = logged_in()
    assert "your own readings" in text_of(customer.get(PRODUCT))

    change(customer, "single", "2026-11-01")

    new = api.get("/contracts", {"product": "single"}).json()["items"][0]
    assert (new["follows"], new["fixedUntil"]) == ("CT-1", "2027-11-01")
    assert float(new["instalment"]) > 200
    [mail] = mails("agreement")
    assert f"€{new['instalment']} a month" in pdfs.text_of(make_attachment(mail.attachment).content)


def test_a_change_is_priced_with_their_own_discount_and_without_a_welcome_bonus(api):
    add_product(api, **WINDOWS, extras=EXTRAS)
    own = {"text": "Member", "kind": "per_day", "value": "-0.10", "from": "2026-01-01"}
    add_household(api, customer=ENGLISH, extras=[own])
    customer = logged_in()
    page = text_of(customer.get(f"{PRODUCT}?product=windows&on=2026-11-01"))
    change(customer, "windows", "2026-11-01")

    contract = pdfs.text_of(make_attachment(mails("agreement")[0].attachment).content)
    for text in (page, contract):
        assert ("Wind" in text, "€36.50" in text, "Bonus" in text) == (True, True, False)


def test_windows_wait_for_readings_per_hour_and_say_how_to_get_those(api):
    add_product(api, **WINDOWS)
    add_household(api, customer=ENGLISH)
    for day, total in [("2026-09-01", 100), ("2026-10-01", 300)]:
        reading = {"ean": EAN, "readAt": f"{day}T00:00:00+02:00", "import": total}
        api.post("/register-readings", reading, expect=200)

    assert "under Preferences" in text_of(change(logged_in(), "windows", "2026-11-01"))
    assert len(contracts(api)) == 1


def test_a_later_choice_replaces_a_change_that_has_not_begun(api):
    add_household(api, product={"pricing": "dual"})
    customer = logged_in()
    change(customer, "single", "2026-11-01")
    change(customer, "dynamic", "2026-12-01")
    assert contracts(api) == [("dual", "2026-01-01", "2026-12-01"), ("dynamic", "2026-12-01", None)]

    OpenForm(customer, "/account/withdraw/").send()
    assert contracts(api) == [("dual", "2026-01-01", None)]

    change(customer, "single", "2026-12-01")
    OpenForm(customer, f"{NOTICE}?on=2026-11-15").send()
    assert contracts(api) == [("dual", "2026-01-01", "2026-11-15")]


def test_a_change_of_product_is_no_way_out_of_a_fixed_term(api):
    add_household(api, fixedUntil="2026-12-01")
    customer, early = logged_in(), f"{PRODUCT}?product=dual&on=2026-11-30"
    assert errors(customer.post(early, {"terms": "on"})).keys() == {"on"}
    api.patch("/contracts/CT-1", {"fixedUntil": "2027-12-01"}, expect=200)
    assert "From 31 August 2027 you can choose" in text_of(customer.post(early, {"terms": "on"}))
    assert len(contracts(api)) == 1


def test_notice_shows_the_exit_fee_first_and_again_if_it_has_changed(api):
    add_household(api, fixedUntil="2027-11-01", connection={"expectedYearlyUse": 3000})
    customer = logged_in()
    customer.post(NOTICE)
    assert errors(customer.post(f"{NOTICE}?on=2026-10-06")).keys() == {"on"}
    page = OpenForm(customer, f"{NOTICE}?on=2026-11-01")
    assert "No fee" in page.text
    cheaper = [{"from": "2023-01-01", "rate": "0.15", "perDay": "0.20"}]
    add_product(api, code="now", prices=cheaper)
    api.patch("/products/single", {"comparable": "now"}, expect=200)

    page = page.comes_back()
    assert "€363.00" in page.text
    assert contracts(api) == [("single", "2026-01-01", None)]

    page.send()
    assert contracts(api) == [("single", "2026-01-01", "2026-11-01")]
    assert "1 November 2026" in text_of(customer.get(PRODUCT))


def test_an_offer_goes_out_once_and_only_to_those_who_have_not_chosen(api, clock):
    for number in (1, 2, 3):
        add_household(api, number, customer=ENGLISH, fixedUntil="2027-01-01")
    api.post("/contracts/CT-2/end", {"on": "2027-01-01"}, expect=200)
    api.post("/contracts/CT-3/change-product", {"product": "dual", "from": "2027-01-01"})
    send_renewal_offers()
    assert mails("renewal") == []

    clock.set("2026-11-02T12:00:00+01:00")
    send_renewal_offers()
    send_renewal_offers()

    [mail] = mails("renewal")
    assert mail.customer_id == "C-1"
    assert "- Sample single (1 year fixed): €" in mail.body
    assert PRODUCT in mail.body
    assert "2027-01-01" in logged_in().get(PRODUCT).text
