import html
import re

import pytest
from django.contrib.admin.models import LogEntry
from playwright.sync_api import expect

from apps.billing.collection.models import OnlinePayment, Payout
from tests.support.bank import entry, statement
from tests.support.billing import bill, credit, invoices, send_days, send_prices
from tests.support.browser import assert_usable
from tests.support.contracts import add_household, ean_of
from tests.support.ledger import book
from tests.support.staff import staff_client

CLOSE = "/admin/ledger/closedmonth/do/close/"
MONTHLY = {"from_": "2026-09-01", "invoicing": "monthly"}


def points(api, month="2026-09"):
    return api.get("/ledger/open-points", {"month": month}, expect=200).json()["items"]


def counts(api, month="2026-09"):
    return {each["code"]: each["count"] for each in points(api, month)}


def listed(api):
    """How many rows each point's link shows."""
    pages = {each["code"]: staff_client("Billing").get(each["link"]) for each in points(api)}
    return {code: page.context["cl"].result_count for code, page in pages.items()}


def test_each_open_point_leads_to_its_rows_and_goes_when_it_is_mended(api, bank, clock):
    clock.set("2026-09-10T12:00:00+02:00")
    add_household(api, 1, from_="2026-08-01", invoicing="monthly")
    add_household(api, 2, **MONTHLY)
    send_days(api, "2026-08-01", "2026-09-01")
    bill(api, "2026-09-01")
    file = bank.collect("2026-09-28")
    clock.set("2026-10-06T12:00:00+02:00")
    assert counts(api) == {"no_bill_run": 2, "missing_statements": 1, "unsent_collection": 1}
    assert listed(api) == {"no_bill_run": 1, "missing_statements": 0, "unsent_collection": 1}

    api.post(f"/collections/{file.id}/sent", {}, expect=200)
    send_days(api, "2026-09-01", "2026-10-01")
    bill(api, "2026-10-01")
    bank.report(entry("7.00", on="2026-09-29"))
    found = {"held_contracts": 1, "unmatched_payments": 1, "pending_orders": 1}
    assert counts(api) == found | {"missing_statements": 1}

    bank.upload(statement(entry("8.00", on="2026-10-02"), opening="5.00"))
    assert counts(api) == found | {"bank_differs": 1}
    assert counts(api, "2026-07") == {"bank_differs": 1}
    assert listed(api) == found | {"bank_differs": 2}


def test_what_the_payment_provider_has_left_open_counts_by_its_date(api, payer):
    for reference, day in [("P-1", "2026-09-30"), ("P-2", "2026-10-01")]:
        Payout.objects.create(reference=reference, paid_out_on=day, amount=1)
    OnlinePayment.objects.create(customer_id="C-1", amount=1, created_at="2026-09-30T23:59+02:00")
    assert counts(api) == listed(api) == {"open_online_payments": 1, "payouts_without_fees": 1}
    assert counts(api, "2026-08") == {}


def test_a_credited_invoice_is_open_until_it_is_billed_again(api, bank):
    add_household(api, **MONTHLY)
    send_days(api, "2026-09-01", "2026-10-01")
    bill(api, "2026-10-01")
    credit(api, invoices(api)[0])
    assert "rebills_due" not in counts(api)
    assert counts(api, "2026-10")["rebills_due"] == 1
    bill(api, "2026-10-01")
    assert "rebills_due" not in counts(api, "2026-10")


def test_statements_need_not_reach_into_a_weekend(api, bank):
    bank.report(entry("7.00", on="2026-05-29"))
    assert "missing_statements" not in counts(api, "2026-05")
    assert "missing_statements" in counts(api, "2026-06")


def test_a_month_with_open_points_takes_a_tick_and_the_log_says_what_was_left(api, bank, payer):
    book("N-1001", "1.00", on="2026-07-15")
    billing, form = staff_client("Billing"), {"month": "2026-08-01", "_confirmed": "1"}
    page = billing.post(CLOSE, form).text
    assert "The months from July 2026 on close with it." in page
    agreed = {"_agreed": re.search(r'name="_agreed" value="(\w+)"', page)[1]}

    bank.report(entry("7.00", on="2026-08-03"))
    page = billing.post(CLOSE, form | agreed).text
    assert "Unmatched payments: 1" in page
    assert api.get("/ledger/closed-months").json()["items"] == []

    agreed = {"_agreed": re.search(r'name="_agreed" value="(\w+)"', page)[1]}
    closed = html.unescape(billing.post(CLOSE, form | agreed, follow=True).text)
    assert "report=journal&first_day=2026-07-01&last_day=2026-08-31" in closed
    assert "unmatched payments (1)" in LogEntry.objects.get().change_message
    assert "closed already" in billing.post(CLOSE, form | agreed).text
    assert staff_client("Support").get(CLOSE).status_code == 403


@pytest.mark.system
@pytest.mark.parametrize("page", ["desktop"], indirect=True)
def test_a_bookkeeper_takes_a_month_to_its_close(api, bank, page, live_server):
    add_household(api, **MONTHLY)
    add_household(api, 2, product={"pricing": "dynamic"}, **MONTHLY)
    send_prices(api, "2026-09-01", "2026-10-01", 100)
    send_days(api, "2026-09-01", "2026-10-01")
    bill(api, "2026-10-01")
    bank.report(entry("7.00", on="2026-09-30", text="Rente"))
    session = staff_client("Billing").cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    box = page.locator("#consequence")

    page.goto("/admin/ledger/closedmonth/")
    page.get_by_role("link", name="Close a month").click()
    assert_usable(page)
    page.get_by_role("link", name="Held contracts: 1").click()
    expect(page.locator("#result_list")).to_contain_text("CT-2")
    send_days(api, "2026-09-01", "2026-10-01", ean=ean_of(2))
    bill(api, "2026-10-01")

    page.goto(CLOSE)
    expect(box).not_to_contain_text("Held")
    page.get_by_role("link", name="Unmatched payments: 1").click()
    page.locator("#result_list tbody a").first.click()
    page.get_by_role("link", name="Set aside").click()
    page.get_by_label("Reason").fill("Interest")
    page.locator("[name=_confirmed]").click()
    page.wait_for_url("**/change/")

    page.goto(CLOSE)
    expect(box).to_contain_text("Nothing is open in September 2026.")
    page.get_by_role("button", name="Close a month").click()
    expect(page.locator(".messagelist")).to_have_text("September 2026 is closed.")
    page.get_by_role("link", name="Journal").click()
    expect(page.get_by_role("row", name="1100 Bank")).to_contain_text("1,007.00")
    with page.expect_download() as download:
        page.get_by_role("button", name="Audit file").click()
    assert download.value.suggested_filename == "auditfile-2026-09-01-2026-09-30.xaf"

    page.get_by_label("Report:").select_option("Margin")
    page.get_by_role("button", name="Show").click()
    page.locator(".chart .column").first.hover()
    expect(page.locator(".chart output").first).to_contain_text("Margin: €11.76")
    assert_usable(page)
