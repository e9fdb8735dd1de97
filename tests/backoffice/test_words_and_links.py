"""Each list of the admin, and the first page behind it, read as staff read them."""

import re

import pytest
from django.contrib import admin
from django.urls import reverse
from lxml import html

from tests.support.billing import add_supplier, bill, send_days
from tests.support.bus import drain
from tests.support.contracts import add_household, add_new_address, announce_move

ODD_ID = "K_2401 é:@+."
NOT_FOR_STAFF = re.compile(r"\bNone\b|\b\d{4}-\d\d-\d\d\b|\b0\.21(00)?\b")
# These show what programs, customers and templates are given, as it is given.
VERBATIM = ("events", "mail", "access", "previews")


@pytest.mark.system
def test_lists_speak_no_code_and_any_id_works_in_every_link(api, staff):
    add_supplier(api)
    named = {"customer": {"id": ODD_ID}, "product": {"code": ODD_ID}, "id": ODD_ID}
    add_household(api, **named, from_="2026-09-01", invoicing="monthly")
    add_new_address(api)
    announce_move(api, contract=ODD_ID, moveOutOn="2026-12-01", moveInOn="2026-12-01")
    send_days(api, "2026-09-01", "2026-10-01")
    bill(api, "2026-10-01", dryRun=True)
    bill(api, "2026-10-01")
    drain()
    lists = [
        reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        for model in admin.site._registry
        if model._meta.app_label not in VERBATIM
    ]

    faults, waiting, seen = [], [*lists, "/admin/search/?q=K_2401"], set()
    for url in waiting:
        response = staff.get(url, follow=True)
        assert response.status_code == 200, url
        if "html" not in response["Content-Type"]:
            response.close()
            continue
        page = html.fromstring(response.text)
        assert "Perhaps it was deleted" not in page.text_content(), url
        for cell in page.xpath("//main//td[not(.//input)] | //main//tbody//th"):
            if not url.endswith("/history/") and NOT_FOR_STAFF.search(cell.text_content()):
                faults.append((url, cell.text_content().strip()))
        for link in page.xpath("//main//a/@href"):
            is_followed = "401" in link or (url in lists and link.endswith("/change/"))
            if is_followed and link.startswith("/") and link not in seen:
                seen.add(link)
                waiting.append(link)

    assert faults == []
    assert len([link for link in seen if "2401" in link]) > 15
    assert "K_2401" in staff.get(f"/admin/contracts/customer/{ODD_ID}/change/").text
