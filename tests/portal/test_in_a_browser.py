"""Each journey in Chromium, on a dark phone and on a light desktop."""

import re

import pytest
from playwright.sync_api import expect

from apps.contracts import queries
from apps.portal import operations
from tests.portal.world import add_world, customer_paths
from tests.support.billing import add_supplier
from tests.support.browser import assert_usable
from tests.support.bus import drain
from tests.support.contracts import EAN, add_connection, add_household, address, ean_of
from tests.support.metering import upload, upload_flat
from tests.support.portal import PASSWORD, give_login, mailed_link

pytestmark = pytest.mark.system

expect.set_options(timeout=30_000)


def log_in(page):
    page.goto("/")
    page.get_by_label("E-mail address").fill(give_login())
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Hello")).to_be_visible()


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).first.click()


def submit(page, fields, *, then):
    for label, value in fields.items():
        page.get_by_label(label).fill(value)
    page.locator("main [type=submit]").click()
    expect(page.get_by_text(then)).to_be_visible()


def test_a_customer_logs_in_and_sees_the_chart_keep_up_without_a_reload(api, page):
    add_household(api)
    upload(api, "2026-10-06T02:15:00+02:00", 0.42)
    drain()
    log_in(page)
    follow(page, "Usage", "Day")
    expect(page.get_by_role("heading", name="Usage up to 02:30")).to_be_visible()
    expect(page.locator(".bar")).to_be_visible()
    page.get_by_text("Show as a table").click()
    page.evaluate("window.notReloaded = true")

    upload(api, "2026-10-06T02:30:00+02:00", 0.2)
    expect(page.get_by_text("Our processing is behind")).to_be_visible()
    expect(page.get_by_role("heading", name="Usage up to 02:30")).to_be_visible()
    drain()

    expect(page.get_by_role("heading", name="Usage up to 02:45")).to_be_visible()
    expect(page.locator(".bar")).to_have_count(2)
    expect(page.get_by_role("cell", name="0.200").first).to_be_visible()
    assert page.evaluate("window.notReloaded")
    assert_usable(page)


def test_the_chart_can_be_read_and_opened_by_keyboard_and_by_pointer(api, page):
    add_household(api)
    upload_flat(api, "2026-10-01", "2026-10-06", 0.1)
    drain()
    log_in(page)
    page.goto("/usage/?view=year")

    october = page.locator(".column").nth(9)
    if page.evaluate("navigator.maxTouchPoints"):
        october.tap()
        expect(page.locator("output")).to_contain_text("48.000 kWh")
        october.tap()
    else:
        october.click()
    page.wait_for_url(re.compile("view=month&on=2026-10-01"))

    page.get_by_role("group", name="Chart").focus()
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    expect(page.locator("output")).to_have_text(re.compile("Fri 2 Oct\nUsed: 9.600 kWh"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("Fri 2 October 2026")).to_be_visible()
    with page.expect_download() as download:
        follow(page, "Download CSV")
    assert len(download.value.path().read_text().splitlines()) == 97


def test_every_page_is_usable_also_with_html_in_its_names(api, page):
    values = add_world(api, text='<img src=x onerror="console.error(1)">')
    log_in(page)

    for path in customer_paths(values):
        if not re.search("/(stamp|csv|pdf|ubl|lines)/", path):
            page.goto(path)
            page.evaluate("document.querySelectorAll('details').forEach((it) => (it.open = true))")
            assert_usable(page)


def test_an_invited_customer_chooses_a_password_and_resets_it_in_dutch(api, page):
    add_household(api)
    operations.invite(queries.customer("C-1"))

    page.goto(mailed_link())
    assert_usable(page)
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    submit(page, {}, then="Your password is saved")
    page.get_by_role("button", name="Nederlands").click()
    expect(page.get_by_role("heading", name="Hallo")).to_be_visible()
    assert_usable(page)

    page.get_by_role("button", name="Uitloggen").click()
    submit(page, {"E-mailadres": "c1@example.com", "Wachtwoord": "fout"}, then="niet bij elkaar")
    assert_usable(page)
    follow(page, "Voor het eerst hier, of wachtwoord vergeten?")
    expect(page.get_by_text("We mailen u een link")).to_be_visible()
    assert_usable(page)
    submit(page, {"E-mailadres": "c1@example.com"}, then="een link onderweg")
    page.goto(mailed_link())
    expect(page.get_by_role("heading", name="Kies een wachtwoord")).to_be_visible()


def test_a_customer_changes_the_instalment_and_the_bank_account_and_enters_a_reading(api, page):
    add_household(api, instalment="40.00")
    log_in(page)

    follow(page, "Change the instalment")
    submit(page, {"Monthly amount": "55"}, then="Your instalment is €55.00")
    follow(page, "Enter a meter reading")
    submit(page, {"Used, normal": "1234.5"}, then="Use is counted from this reading on")
    submit(page, {}, then="We have your meter reading")
    follow(page, "Account", "Change your bank account")
    page.get_by_label("You may collect").check()
    submit(page, {"IBAN": "NL02", "password": PASSWORD}, then="typing mistake")
    assert_usable(page)
    submit(page, {"IBAN": "NL02ABNA0123456789", "password": PASSWORD}, then="NL02 ABNA 0123")


def test_a_customer_changes_the_password_and_the_language(api, page):
    add_household(api)
    log_in(page)

    follow(page, "Account", "Change your password")
    submit(page, {"current": PASSWORD, "New password": "another sample"}, then="is saved")
    follow(page, "Preferences")
    page.get_by_label("Language").select_option("nl")
    submit(page, {}, then="zijn opgeslagen")
    page.get_by_role("button", name="Uitloggen").click()
    page.locator("[name=username]").fill("c1@example.com")
    page.locator("[name=password]").fill("another sample")
    page.keyboard.press("Enter")

    expect(page.get_by_role("heading", name="Hallo")).to_be_visible()


def test_a_customer_looks_at_prices_and_invoices_and_calls_off_a_move(api, page):
    add_world(api)
    log_in(page)

    follow(page, "Prices today and tomorrow")
    expect(page.locator(".bar")).to_have_count(96)
    follow(page, "Invoices", "Statement")
    page.get_by_role("link", name="INV-").first.click()
    expect(page.get_by_role("heading", name="How it adds up")).to_be_visible()
    follow(page, "Home", "See how far it is", "Cancel the move")
    page.locator("main [type=submit]").click()
    page.wait_for_url(re.compile(r"/moves/[^/]+/$"))
    drain()

    expect(page.locator(".tag", has_text="Canceled")).to_be_visible()


def test_a_customer_moves_house_follows_it_and_gets_the_final_invoice(api, page):
    add_supplier(api)
    add_household(api, from_="2026-09-20")
    add_connection(api, ean=ean_of(9), address=address("Molenweg", "3"))
    upload_flat(api, "2026-09-20", "2026-10-02", 0.1)
    log_in(page)

    follow(page, "Account", "Moving house")
    dates = {"Moving out on": "2026-10-01", "Moving in on": "2026-10-01"}
    submit(page, {"postcode": "1011 AB", "house number": "3", **dates}, then="We have your move")
    drain()
    expect(page.get_by_text("Completed")).to_be_visible()

    follow(page, "Invoices")
    page.get_by_role("link", name="Final invoice").click()
    with page.expect_download() as download:
        follow(page, "Download PDF")
    assert download.value.path().read_bytes().startswith(b"%PDF")
    assert_usable(page)
    page.goto(f"/what-if/{EAN}/")
    expect(page.get_by_text("Yours")).to_be_visible()


def test_on_a_narrow_phone_an_update_keeps_the_readers_place_and_nothing_is_cut_off(api, page):
    add_household(api)
    upload_flat(api, "2026-10-01", "2026-10-05", 0.1)
    upload_flat(api, "2026-10-01", "2026-10-05", 0.1, direction="export")
    drain()
    log_in(page)
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto("/usage/?unit=eur")
    page.get_by_text("Show as a table").click()
    page.locator(".scroll").evaluate("(table) => table.scrollTo(90, 0)")
    page.get_by_role("group", name="Chart").focus()
    page.keyboard.press("ArrowRight")
    top = page.evaluate("scrollY")

    upload_flat(api, "2026-10-05", "2026-10-06", 0.1)
    drain()

    expect(page.get_by_role("heading", name="Usage up to 00:00", exact=True)).to_be_attached()
    expect(page.locator("output")).to_contain_text("Thu 1 Oct")
    assert (page.locator(".scroll").evaluate("(x) => x.scrollLeft"), page.evaluate("scrollY")) == (
        90,
        top,
    )
    frame, date = (page.locator(x).first.bounding_box() for x in (".scroll", "tbody th"))
    assert date["x"] == pytest.approx(frame["x"], abs=1)
    for bar in page.locator(".switch, .menu").all():
        assert bar.evaluate("(it) => it.scrollWidth <= it.clientWidth")
    assert_usable(page)


def test_an_open_page_moves_its_now_along_and_says_when_the_login_has_ended(api, page, clock):
    add_world(api)
    log_in(page)
    follow(page, "Prices today and tomorrow")
    now = page.locator("dt:text-is('Now') ~ .muted")
    expect(now).to_contain_text("12:00")

    clock.set("2026-10-06T12:31:00+02:00")
    expect(now).to_contain_text("12:30")

    page.context.clear_cookies()
    follow(page, "Log in again")
    expect(page.get_by_label("Password")).to_be_visible()
