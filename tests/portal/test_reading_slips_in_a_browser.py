"""The slips that people make with meter readings, caught or undone, and then a clean audit."""

import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from tests.portal.test_in_a_browser import follow, log_in, submit
from tests.support.billing import add_supplier, bill, invoices
from tests.support.browser import assert_usable
from tests.support.bus import drain
from tests.support.contracts import EAN, add_household
from tests.support.metering import findings, registers, stored, upload_registers
from tests.support.staff import staff_client

pytestmark = pytest.mark.system

NORMAL, OFF_PEAK = "Used, normal", "Used, off-peak"
EXCHANGE = {
    "Exchanged at": "2026-09-15",
    "New meter: serial number": "B",
    "New meter: import, single": "0",
}


@pytest.fixture(autouse=True)
def household(api):
    add_supplier(api)
    add_household(api, from_="2026-09-01", invoicing="monthly")


def become_staff(page, live_server):
    name = "sessionid"
    cookie = staff_client("Metering").cookies[name].value
    page.context.add_cookies([{"name": name, "value": cookie, "url": live_server.url}])


def open_the_form(page):
    page.goto(f"/account/reading/{EAN}/")
    page.get_by_label("Read on").fill("2026-10-01")


def assert_billed_and_clean(api, kwh):
    bill(api, "2026-10-01")
    drain()
    assert stored("2026-09-01", "2026-10-01").values.sum() == kwh * 1000
    supply = [line for each in invoices(api) for line in each["lines"] if line["kind"] == "supply"]
    assert sum(float(line["amount"]) for line in supply) == kwh * 0.25
    assert findings(api) == []
    call_command("audit")


def test_mistyped_figures_are_refused_held_or_replaced(api, page, live_server):
    upload_registers(api, registers("2026-09-01", 12000))
    log_in(page)
    open_the_form(page)
    submit(page, {NORMAL: "999999999"}, then="more than this connection can carry")
    submit(page, {NORMAL: "124500"}, then="That means 112,500 kWh used")
    submit(page, {NORMAL: "21450"}, then="That means 9,450 kWh used")
    assert_usable(page)
    page.get_by_label("Yes, this is right").check()
    submit(page, {}, then="We check your reading before it counts")
    assert bill(api, "2026-10-01")["issued"] == 0

    become_staff(page, live_server)
    page.goto("/admin/")
    page.get_by_role("link", name="Meter readings to check").click()
    follow(page, "Reading of CT-1 on 1 October 2026", "Reject")
    submit(page, {}, then="The reading has been rejected")

    page.context.clear_cookies()
    log_in(page)
    open_the_form(page)
    submit(page, {NORMAL: "12540"}, then="That is more than we expect")
    page.get_by_label("Yes, this is right").check()
    submit(page, {}, then="We have your meter reading")
    assert bill(api, "2026-10-01")["issued"] == 1
    open_the_form(page)
    submit(page, {NORMAL: "12450"}, then="It replaces your reading of 1 October 2026")
    submit(page, {}, then="We have your meter reading")

    assert_billed_and_clean(api, 450)


def test_swapped_registers_are_caught(api, page):
    upload_registers(api, registers("2026-09-01", importNormal=8000, importOffPeak=5000))
    log_in(page)
    open_the_form(page)

    submit(page, {NORMAL: "5200", OFF_PEAK: "8250"}, then="Did you swap them?")
    submit(page, {NORMAL: "8250", OFF_PEAK: "5200"}, then="That means 450 kWh used")
    submit(page, {}, then="We have your meter reading")

    assert_billed_and_clean(api, 450)


def test_staff_open_a_connection_and_exchange_its_meter(api, page, live_server):
    become_staff(page, live_server)
    page.goto(f"/admin/contracts/connection/{EAN}/change/")
    follow(page, "Enter a register reading")
    opening = {"Read at": "2026-09-01", "Import, single": "17000"}
    submit(page, opening, then="The reading has been stored")
    upload_registers(api, registers("2026-10-01", 52, meter=None))
    assert findings(api) == ["falling_register"]

    follow(page, "Exchange meter")
    submit(
        page, EXCHANGE | {"Old meter: import, single": "1736"}, then="lower than the last reading"
    )
    page.get_by_label("Old meter: import, single").fill("17036")
    page.keyboard.press("Tab")
    expect(page.get_by_text("That means 36 kWh used")).to_be_visible()
    assert_usable(page)
    submit(page, {}, then="Meter B counts from the exchange on")

    assert_billed_and_clean(api, 88)


def test_what_is_typed_before_the_script_arrives_is_foreseen_too(api, page, live_server):
    upload_registers(api, registers("2026-09-01", 17000))
    become_staff(page, live_server)
    held = []
    page.route("**/consequence*.js", lambda route: held.append(route))
    form = f"/admin/contracts/connection/{EAN}/do/exchange_meter/"
    page.goto(form, wait_until="commit")
    for label, value in (EXCHANGE | {"Old meter: import, single": "17036"}).items():
        page.get_by_label(label).fill(value)

    held.pop().continue_()

    expect(page.get_by_text("That means 36 kWh used")).to_be_visible()
