"""A debt from its first reminder to the end of supply, in Chromium."""

import pytest
from django.contrib.auth.models import Group, User
from playwright.sync_api import expect

from apps.contracts.models import Customer
from tests.support.browser import assert_usable
from tests.support.desk import in_days, read_the_bank, wait
from tests.support.pdfs import text_of
from tests.support.portal import PASSWORD

pytestmark = pytest.mark.system

PATH = "/admin/desk/arrears/C-1/change/"


def log_in(page):
    page.context.clear_cookies()
    page.goto("/admin/")
    page.get_by_label("Username").fill("clerk")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="What needs doing")).to_be_visible()


def press(page, name, **typed):
    page.get_by_role("link", name=name, exact=True).click()
    for field, value in typed.items():
        page.locator(f"[name={field}]").fill(value)
    page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_load_state()


def says(page, words):
    expect(page.get_by_text(words).first).to_be_visible()


def post_the_letters(page):
    page.goto("/admin/")
    page.get_by_role("link", name="Letters to post").filter(has_text="wait").click()
    press(page, "Print all")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the PDF").click()
    press(page, "Mark as posted")
    says(page, "Posted on")
    page.goto(PATH)
    return text_of(download.value.path().read_bytes())


def for_all(page, action):
    page.locator("#action-toggle").check()
    page.locator("[name=action]").select_option(label=action)
    page.locator("[name=index]").click()


@pytest.mark.parametrize("page", ["desktop"], indirect=True)
def test_a_debt_goes_the_whole_statutory_path(late, page, api, bank, clock, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    Customer.objects.update(email="")
    clerk = User.objects.create_user("clerk", password=PASSWORD, is_staff=True)
    clerk.groups.add(Group.objects.get(name="Billing"))
    log_in(page)
    page.goto("/admin/contracts/customer/C-1/change/")
    page.get_by_role("link", name="The statutory path").click()
    press(page, "End supply for debt", reason="Too early")
    says(page, "Still to do: send a first reminder")

    page.goto(PATH)
    press(page, "Remind")
    press(page, "Offer a plan")
    letters = post_the_letters(page)
    assert "Reminder: €300.00 is still open" in letters
    assert "6 monthly terms" in letters
    press(page, "Record a step", evidence="Rang twice, and went to the door. Nobody answered.")

    page.goto("/admin/")
    page.get_by_role("link", name="Debts to signal").click()
    assert_usable(page)
    with page.expect_download() as download:
        for_all(page, "Download the list for the municipality")
    assert "Amsterdam,1011 AB,Kerkstraat,12,C-1" in download.value.path().read_text("utf-8")
    for_all(page, "Mark as signalled")
    page.get_by_label("Evidence").fill("Amsterdam's portal, reference 12")
    page.get_by_role("button", name="Mark as signalled").click()
    says(page, "Signalled: 1.")

    for subject in ("Second reminder", "Last reminder"):
        wait(clock, 15)
        log_in(page)
        page.goto(PATH)
        press(page, "Remind")
        assert subject in post_the_letters(page)
    wait(clock, 15)
    read_the_bank(bank)
    log_in(page)
    page.get_by_role("link", name="Debts to decide on").click()
    page.get_by_role("link", name="C-1").click()
    says(page, "Every step is done.")

    press(page, "Note a protection", evidence="The municipality's letter")
    press(page, "End supply for debt", reason="No answer")
    says(page, "Has applied for debt help.")
    page.goto(PATH)
    page.get_by_role("link", name="Has applied for debt help").click()
    press(page, "Lift", reason="The application was withdrawn")

    page.goto(PATH)
    press(page, "End supply for debt", reason="No answer")
    page.locator("[name=_agreed]").check()
    page.get_by_role("button", name="End supply for debt").click()
    says(page, "as clerk decided")
    assert_usable(page)
    assert "We will stop supplying you on 4 December 2026" in post_the_letters(page)
    ending = api.get("/contracts/CT-1").json()["ending"]
    assert (ending["cause"], ending["on"]) == ("debt", in_days(14))
