import re
from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.support.browser import SCREENS, assert_usable
from tests.support.contracts import IBAN
from tests.support.joining import confirm_at_the_market, links_in, open_shop
from tests.support.portal import PASSWORD
from tests.support.processes import eventually

pytestmark = pytest.mark.system

expect.set_options(timeout=60_000)

ADDRESS = {"Postcode": "1011ab", "House number": "77", "Street": "Kerkstraat", "Town": "Amsterdam"}
DETAILS = {"Full name": "N. Example", "E-mail address": "n@example.com", "(IBAN)": IBAN}


def fill(page, fields):
    for label, value in fields.items():
        page.get_by_label(label).fill(str(value))


def press(page, name, *, then, role="button"):
    """Also checks the page that follows, with all of it unfolded."""
    page.get_by_role(role, name=name).first.click()
    expect(page.get_by_text(then).first).to_be_visible()
    page.evaluate("document.querySelectorAll('details').forEach((it) => (it.open = true))")
    assert_usable(page)


def sign(page):
    fill(page, DETAILS)
    page.get_by_label("You may collect").check()
    press(page, "Continue", then="Check and sign")
    page.get_by_label("You may read my meter").check()
    page.get_by_label("I agree").check()
    press(page, "Sign, with obligation", then="Check your mail")


def test_going_back_and_reloading_lose_nothing_and_every_page_is_usable(api, page):
    open_shop(api)
    page.goto("/join/")
    fill(page, ADDRESS | {"Postcode": "1011"})
    page.reload()
    press(page, "Continue", then="A postcode looks like")
    expect(page.get_by_label("Postcode")).to_be_focused()
    fill(page, {"Postcode": "1011ab"})
    press(page, "Continue", then="How much do you use?")

    expect(page.get_by_label("Number of panels")).to_be_hidden()
    page.get_by_label("I have solar panels").check()
    fill(page, {"Number of panels": 8})
    page.go_back()
    expect(page.get_by_label("Street")).to_have_value("Kerkstraat")
    page.go_forward()
    press(page, "Show my prices", then="kWh fed in")
    page.get_by_role("radio", name="Sample single").check()
    press(page, "Price your own year", role="link", then="Your meter file shows")
    page.go_back()
    press(page, "Continue", then="Nothing is final yet")
    sign(page)

    page.goto(links_in("check-address")[0])
    press(page, "Confirm my sign-up", then="We are on it")
    confirm_at_the_market(api)
    expect(page.get_by_role("heading", name="Welcome aboard")).to_be_visible()


def test_on_the_demo_a_visitor_joins_is_billed_changes_product_and_leaves(installation, chromium):
    demo = installation.serve(command="demo")
    web, today = demo.web, timezone.localdate()
    web.token = demo.wait_until(lambda: re.search(r"Bearer (\S+)", demo.output))[1]
    page = chromium.new_page(base_url=web.url, locale="en-GB", **SCREENS["phone"])

    def comes(path, text):
        def is_there():
            page.goto(path)
            page.wait_for_timeout(1000)
            return page.get_by_text(text).count()

        eventually(is_there, seconds=240)

    page.goto("/join/")
    expect(page.get_by_text("practice market")).to_be_visible()
    fill(page, ADDRESS | {"Start date": today})
    page.get_by_label("I am moving in").check()
    press(page, "Continue", then="How much do you use?")
    page.get_by_label("Electricity only").check()
    press(page, "Show my prices", then="Choose your product")
    page.get_by_role("radio", name="One rate").check()
    press(page, "Continue", then="Nothing is final yet")
    sign(page)
    press(page, "Open the link in this mail", role="link", then="One last tap")
    press(page, "Confirm my sign-up", then="E-mail address checked")
    comes(page.url, "Your energy account is ready")
    press(page, "Open the link in this mail", role="link", then="password")
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Hello, N. Example")).to_be_visible()

    comes("/", "Usage up to")
    comes("/invoices/", "Instalment")

    page.goto("/account/")
    press(page, "One rate", role="link", then="Your contract as a PDF")
    press(page, "Choose another product", role="link", then="the same year would cost")
    page.get_by_role("radio", name="Dynamic").check()
    press(page, "Continue", then="Check and sign")
    page.get_by_label("You may read my meter").check()
    page.get_by_label("I agree").check()
    press(page, "Sign, with obligation", then="Your new product is arranged")

    last = today + timedelta(days=30)
    press(page, "Give notice", role="link", then="The new one gives notice for you")
    fill(page, {"The first day without": last})
    press(page, "Show what it costs", then="No fee")
    press(page, "Give notice", then="We have your notice")

    [customer] = web.get("/customers?email=n@example.com")["items"]
    signed = web.get(f"/contracts?customer={customer['id']}")["items"]
    ends = {each["product"]: each["to"] for each in signed}
    assert ends == {"single": str(today + timedelta(days=1)), "dynamic": str(last)}

    def is_confirmed():
        asked = web.get("/market-requests?status=confirmed&limit=1000")["items"]
        told = [(each["kind"], each["ean"], each["on"]) for each in asked]
        return ("end_of_supply", signed[0]["ean"], str(last)) in told

    eventually(is_confirmed)
    page.close()
    assert demo.stop() == 0
    assert "Traceback" not in demo.output
