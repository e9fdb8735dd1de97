import pytest
from playwright.sync_api import expect

from tests.support.bank import entry, statement
from tests.support.browser import assert_usable
from tests.support.contracts import add_customer
from tests.support.ledger import balance, book, faults
from tests.support.portal import PASSWORD, give_login

pytestmark = pytest.mark.system


@pytest.mark.parametrize("page", ["desktop"], indirect=True)
def test_staff_preview_a_statement_and_search_for_whom_a_transfer_is(api, bank, staff, page):
    add_customer(api, name="B. Ekster")
    add_customer(api, id="C-2", name="A. Vos")
    book("N-1001", "30.00")
    book("N-1002", "12.00", customer="C-2")
    xml = statement(entry("10.00", text="N-1001"), entry("12.00", text="Energie"))
    page.goto("/admin/login/")
    session = staff.cookies["sessionid"].value
    page.context.add_cookies(
        [{"name": "sessionid", "value": session, "url": page.url.split("/admin")[0]}]
    )
    consequence = page.locator("#consequence")

    page.goto("/admin/collection/bankstatement/do/upload/")
    file = {"name": "day.xml", "mimeType": "text/xml", "buffer": xml.encode()}
    page.get_by_label("File").set_input_files(file)
    expect(consequence).to_contain_text("By invoice number: B. Ekster (C-1)", timeout=30_000)
    page.get_by_role("button", name="Import a statement").click()

    [line] = api.get("/bank-transactions", {"match": "unmatched"}).json()["items"]
    page.goto(f"/admin/collection/bankline/{line['id']}/do/assign/")
    page.locator(".select2-selection").click()
    page.locator(".select2-search__field").fill("ekster")
    page.get_by_role("option", name="B. Ekster").click()
    expect(consequence).to_contain_text("goes to B. Ekster (C-1)", timeout=30_000)
    page.get_by_role("button", name="Assign to a customer").click()
    assert balance(api) == "8.00"


def test_a_returned_debit_is_paid_by_ideal_at_the_second_try(
    api, bank, payer, mollie, page, live_server, settings
):
    settings.KESTREL_URL = live_server.url
    page.hosts += (mollie.url,)
    book("N-1001", "30.00")
    file = bank.collect()
    returned = entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned="AM04")
    bank.report(entry("30.00", batch=file.id), returned)
    page.goto("/invoices/")
    page.locator("[name=username]").fill(give_login())
    page.locator("[name=password]").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()

    page.get_by_role("link", name="Pay €30.00 now").click()
    assert_usable(page)
    page.get_by_role("button", name="Pay with iDEAL").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("link", name="Try again").click()
    page.get_by_role("button", name="Pay with iDEAL").click()
    page.get_by_role("button", name="Pay", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("We have received your €30.00")
    assert_usable(page)

    page.get_by_role("link", name="All invoices").click()
    expect(page.locator("main")).to_contain_text("all paid")
    assert (balance(api), faults()) == ("0.00", [])
