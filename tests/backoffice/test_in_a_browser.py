"""A day at the desk in Chromium, on a dark phone and on a light desktop."""

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from tests.support.audit import assert_clean_audit
from tests.support.browser import assert_usable
from tests.support.contracts import EAN
from tests.support.files import lines
from tests.support.portal import PASSWORD

pytestmark = pytest.mark.system

expect.set_options(timeout=30_000)


@pytest.fixture
def desk(billed, page):
    User.objects.create_superuser("staff", password=PASSWORD)
    page.goto("/admin/")
    assert_usable(page)
    page.get_by_label("Username").fill("staff")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="What needs doing")).to_be_visible()
    return page


def follow(page, name):
    page.get_by_role("link", name=name).first.click()
    page.wait_for_load_state()
    assert_usable(page)


def test_a_book_with_a_bad_row_shows_its_progress_and_comes_back_to_be_mended(desk, tmp_path):
    rows = [f"N-{n},Sample {n},{'no address' if n == 7 else ''}" for n in range(300)]
    (book := tmp_path / "customers.csv").write_bytes(lines("customer,name,email", *rows))
    desk.goto("/admin/takeover/takeover/do/take_over/")
    desk.get_by_label("Book").set_input_files(book)
    desk.get_by_label("Keep what is good").check()
    desk.get_by_label("Dry run").uncheck()
    # The first sending is held back, to look at the page as it is while the server works.
    desk.route("**/admin/progress/", lambda route: route.fulfill(json=[["Storing customers", 40]]))
    desk.evaluate("addEventListener('submit', (event) => event.preventDefault(), {once: true})")
    desk.get_by_role("button", name="Take over").click()
    expect(desk.get_by_role("progressbar", name="Storing customers")).to_have_attribute(
        "value", "40"
    )
    desk.evaluate("document.querySelector('[name=_confirmed]').click()")

    expect(desk.get_by_role("heading", name="but for the customers with 1 error")).to_be_visible()
    assert_usable(desk)
    with desk.expect_download() as download:
        desk.get_by_role("link", name="Download the rows left out").click()
    assert download.value.suggested_filename == "left-out.xlsx"
    assert_clean_audit()


def test_staff_find_a_customer_invite_them_and_look_at_their_portal(desk):
    desk.get_by_role("searchbox").fill(EAN)
    desk.keyboard.press("Enter")
    follow(desk, "Sample (C-1)")
    expect(desk.locator(".chart .bar").first).to_be_visible()

    follow(desk, "Invite to the portal")
    desk.get_by_role("button", name="Invite to the portal").click()
    expect(desk.get_by_text("An invitation is on its way").first).to_be_visible()
    follow(desk, "View as customer")
    expect(desk.get_by_text("Nothing can be changed here")).to_be_visible()


def test_staff_go_from_the_start_page_and_the_menu_to_a_filtered_list(desk):
    assert_usable(desk)
    follow(desk, "Held contracts 1")
    expect(desk.get_by_role("row", name="CT-2")).to_be_visible()

    follow(desk, "Invoices")
    desk.get_by_text("Kind: All").click()
    follow(desk, "Credit note")
    expect(desk.get_by_text("Nothing matches")).to_be_visible()
    follow(desk, "Clear filters")
    follow(desk, "INV-0000001")
