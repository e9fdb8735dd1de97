"""One Dutch customer with windows, every kind of extra, and dynamic gas."""

from datetime import date

import pytest
from django.conf import settings

from kestrel.core.periods import Period
from tests.portal.test_no_english import NAMES
from tests.support import pdfs
from tests.support.billing import bill, confirm_taxes, invoices, send_days
from tests.support.browser import assert_usable
from tests.support.bus import drain
from tests.support.contracts import EAN, WINDOWS, add_household, ean_of
from tests.support.english import english_in, readable
from tests.support.portal import logged_in

DUTCH = {"Accept-Language": "nl"}
GAS = ean_of(2)


@pytest.fixture
def paths(api, clock):
    clock.set("2027-02-02T12:00:00+01:00")
    confirm_taxes(api)
    windows = [WINDOWS["windows"][0] | {"name": "Nacht"}, WINDOWS["windows"][1] | {"name": "Zon"}]
    price = WINDOWS["prices"][0] | {"rates": {"Nacht": "0.08", "Zon": "0.02", "other": "0.21"}}
    extras = [
        {"text": text, "kind": kind, "value": value, "from": "2026-12-01"}
        for text, kind, value in [
            ("Welkomstbonus", "welcome", "-50"),
            ("Laadpaal", "per_day", "0.15"),
            ("Groen", "per_unit", "0.005"),
            ("Ledenkorting", "percent", "-5"),
        ]
    ]
    product = WINDOWS | {"name": "Auto", "windows": windows, "prices": [price], "extras": extras}
    terms = {"from_": "2026-12-01", "invoicing": "monthly", "customer": {"id": "C-1"}}
    add_household(api, product=product, **terms)
    gas = {"connection": {"commodity": "gas"}, "product": {"pricing": "dynamic", "name": "Gas"}}
    add_household(api, 2, **gas, **terms)
    send_days(api, "2026-12-01", "2027-02-02", "0.1")
    send_days(api, "2026-12-01", "2027-02-02", "0.05", direction="export")
    send_days(api, "2026-12-01", "2027-02-02", "0.04", unit="m3", ean=GAS)
    days = Period(date(2026, 11, 30), date(2027, 2, 4))
    rows = ["start,eur_per_m3", *(f"{day},0.3{day.day:02}" for day in days)]
    api.post("/market-prices?commodity=gas", "\n".join(rows), content_type="text/csv", expect=200)
    bill(api, "2027-02-01")
    drain("portal.summaries")
    numbers = [each["number"] for each in [*invoices(api), invoices(api, "CT-2")[-1]]]
    pages = ["account/contract", "prices", "what-if"]
    return [
        *(f"/invoices/{number}/" for number in numbers),
        *(f"/{page}/{ean}/" for page in pages for ean in (EAN, GAS)),
        f"/usage/{EAN}/?view=week&on=2027-01-12",
    ]


def test_no_page_or_pdf_has_english(paths):
    client = logged_in(**DUTCH)
    answers = [client.get(path) for path in paths]
    texts = [readable(answer.text) for answer in answers]
    texts += [pdfs.text_of(client.get(f"{path}pdf/").getvalue()) for path in paths[:3]]

    assert {answer.status_code for answer in answers} == {200}
    assert english_in(NAMES.sub("", " ".join(texts))) == set()


@pytest.mark.system
def test_the_pages_can_be_used_in_a_browser(paths, page, live_server):
    name = settings.SESSION_COOKIE_NAME
    session = logged_in().cookies[name].value
    page.context.add_cookies([{"name": name, "value": session, "url": live_server.url}])

    for path in paths:
        assert page.goto(path).ok
        assert_usable(page)
