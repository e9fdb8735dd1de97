import html
import re
from datetime import timedelta

import pytest
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from kestrel.access.roles import ROLES
from kestrel.backoffice.menu import SECTIONS
from tests.support.billing import bill, send_days
from tests.support.bus import drain
from tests.support.contracts import add_household, ean_of
from tests.support.staff import staff_client

CUSTOMERS = "/admin/contracts/customer/"


def words_on(client, url):
    response = client.get(url)
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def queries_for(client, url):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(url).status_code == 200
    return len(queries)


def test_the_start_page_counts_what_needs_doing(billed, staff):
    page = words_on(staff, "/admin/")

    assert "Held contracts 1" in page
    assert "Unmatched payments 0" in page
    assert "Freshness On time" in page


def test_the_start_page_shows_a_breach_with_no_worker_alive(billed, api, staff, clock):
    send_days(api, "2026-10-03", "2026-10-04")
    clock.advance(timedelta(minutes=31))

    page = words_on(staff, "/admin/")

    assert "Freshness Behind" in page
    assert "No worker is running" in page


def test_the_list_of_customers_shows_how_far_their_usage_reaches(billed, staff):
    assert re.search(r"C-1 .* 3 Oct 2026, 00:00 €\d", words_on(staff, CUSTOMERS))


def test_a_customers_page_has_their_usage_invoices_balance_and_timeline(billed, api, staff):
    balance = api.get("/customers/C-1/balance").json()["balance"]

    page = words_on(staff, f"{CUSTOMERS}C-1/change/")

    assert "Usage up to 3 Oct 2026, 00:00" in page
    assert f"Balance €{balance}" in page
    assert "INV-0000001 Settlement September 2026" in page
    assert "CT-1 starts: Sample single at Kerkstraat 12" in page
    assert 'class="chart' in staff.get(f"{CUSTOMERS}C-1/change/").text
    assert "Billing of CT-2 is held" in words_on(staff, f"{CUSTOMERS}C-2/change/")


def test_staff_invite_a_customer_and_download_an_invoice(billed, staff):
    staff.post(f"{CUSTOMERS}C-1/do/invite/", {"_confirmed": "1"})

    assert "superuser: Invite to the portal" in words_on(staff, f"{CUSTOMERS}C-1/change/")
    assert "c1@example.com" in words_on(staff, "/admin/mail/mail/?status__exact=queued")
    assert staff.get("/admin/billing/invoice/1/do/pdf/").content.startswith(b"%PDF")


@pytest.mark.system
def test_no_list_or_customer_page_asks_more_as_the_book_grows(billed, api, staff, clock):
    lists = [
        reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        for model in admin.site._registry
    ]
    pages = [url for url in lists if staff.get(url).status_code == 200]
    pages += ["/admin/", f"{CUSTOMERS}C-1/change/", "/admin/search/?q=Kerkstraat"]
    before = {url: queries_for(staff, url) for url in pages}
    clock.set("2026-12-02T12:00:00+01:00")
    for number in range(3, 9):
        add_household(api, number, from_="2026-11-01", invoicing="monthly")
        send_days(api, "2026-11-01", "2026-12-01", ean=ean_of(number))
    send_days(api, "2026-10-03", "2026-12-01")
    bill(api, "2026-12-01")
    drain()

    later = staff_client()  # the first login has run out
    assert {url: n for url in pages if (n := queries_for(later, url)) > before[url] + 2} == {}


@pytest.mark.parametrize("role", [None, *ROLES])
@pytest.mark.system
def test_every_link_that_staff_are_offered_opens_and_names_stay_text(billed, role):
    """Follows the links from the start page, and takes each kind of page once."""
    client, seen, waiting = staff_client(role), set(), ["/admin/"]
    while waiting:
        url = waiting.pop(0)
        response = client.get(url, follow=True)
        # A row may link to one that this role cannot see; the menu and the start page may not.
        allowed = (200, 403) if role and "/change/" in url else (200,)
        assert response.status_code in allowed, url
        if "html" not in response["Content-Type"]:
            response.close()
            continue
        assert "<script>alert" not in response.text, url
        for link in map(html.unescape, re.findall(r'href="(/admin/[^"#]*)"', response.text)):
            kind = re.sub(r"/[^/]+/(change|history|do|explain)/", r"/*/\1/", link)
            kind = kind if url == "/admin/" else kind.partition("?")[0]
            if kind not in seen:
                seen.add(kind)
                waiting.append(link)

    assert len(seen) > 10


def test_the_admin_is_english_in_a_dutch_browser_and_runs_no_inline_script(billed, staff):
    page = staff.get(CUSTOMERS, headers={"Accept-Language": "nl"})

    assert "Add customer" in page.text
    assert "3 Oct 2026, 00:00" in page.text
    assert "default-src 'self';" in page["Content-Security-Policy"]
    assert "script-src" not in page["Content-Security-Policy"]


def test_the_menu_has_every_list_once(staff):
    [menu] = re.findall(r'<nav id="menu".*?</nav>', staff.get("/admin/").text, re.DOTALL)

    assert sorted(re.findall(r'href="/admin/(\w+)/(\w+)/"', menu)) == sorted(
        (model._meta.app_label, model._meta.model_name) for model in admin.site._registry
    )
    assert re.findall("<summary>(.*)</summary>", menu) == list(SECTIONS)


def test_a_page_of_another_role_says_so(db, clock):
    page = staff_client("Operations").get(CUSTOMERS)

    assert page.status_code == 403
    assert "Not for your role" in page.text
