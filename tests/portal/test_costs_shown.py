"""Every euro in the portal is one of the cost query's."""

from decimal import Decimal

import pytest
from django.utils import timezone

from apps.metering.operations import estimate_gaps
from apps.portal.queries import supplies_of
from apps.portal.queries.costs import cost_so_far, costs_per_point
from apps.portal.zooms import Resolution
from tests.support.billing import add_supplier, bill, charged, costs, invoices, send_prices
from tests.support.bus import drain
from tests.support.contracts import EAN, add_contract, add_household, add_product, ean_of
from tests.support.files import post_file
from tests.support.metering import days, upload, upload_flat
from tests.support.portal import document, downloaded, logged_in, table, text_of

PRICES = [{"from": "2023-01-01", "perDay": "0.20", "normal": "0.30", "offPeak": "0.20"}]
SOLAR = {"pricing": "dual", "prices": [PRICES[0] | {"feedIn": "0.05"}]}


def amount(text):
    return Decimal(text.replace("€", "").replace(",", "").replace("\N{MINUS SIGN}", "-"))


def in_euros(client, view, on, ean=EAN):
    """The page's total and its bars."""
    page = client.get(f"/usage/{ean}/", {"view": view, "on": on, "unit": "eur"})
    column = document(page).xpath("//thead//th/text()").index("Cost (€)")
    [total] = document(page).xpath("//dt[.='Cost']/../dd[1]/text()")
    bars = [amount(row[column]) for row in table(page)]
    assert sum(bars) == amount(total)
    return amount(total), bars


@pytest.fixture
def solar(api):
    """A summer's surplus, which nets the use of September; and so for two years."""
    add_household(api, from_="2025-08-01", product=SOLAR)
    upload_flat(api, "2025-08-01", "2026-10-01", 0.1)
    upload_flat(api, "2025-08-01", "2026-10-01", 0, direction="export")
    for year in (2025, 2026):
        upload_flat(api, f"{year}-08-01", f"{year}-09-01", 0.15, direction="export")
    drain("portal.summaries")
    return logged_in()


def test_a_bar_costs_what_its_own_page_says_at_every_zoom(api, solar):
    _, years = in_euros(solar, "years", "2026-09-01")
    year, months = in_euros(solar, "year", "2026-09-01")
    month, bars = in_euros(solar, "month", "2026-09-01")
    day, quarters = in_euros(solar, "day", "2026-09-20")

    assert (year, month, day, len(quarters)) == (years[1], months[8], bars[19], 96)
    assert month == Decimal(costs(api, "2026-09-01", "2026-10-01")["total"])
    assert f"Cost €{month}" in text_of(solar.get("/usage/?on=2026-09-01"))
    assert f"Cost €{month}" in text_of(solar.get("/"))


def test_a_year_earlier_is_in_the_unit_of_the_chart_and_says_its_date(solar):
    before, bars = in_euros(solar, "month", "2025-09-01")

    page = solar.get("/usage/?on=2026-09-01&unit=eur")

    assert f"A year earlier €{before} September 2025" in text_of(page)
    assert [amount(row[-1]) for row in table(page)] == bars
    assert document(page).xpath("//@data-readout")[-1].endswith(f"30 Sep 2025: €{bars[-1]}")


def test_the_download_is_the_table_in_the_customers_language_and_notation(solar):
    asked = {"view": "month", "on": "2026-09-01", "unit": "eur"}
    _, bars = in_euros(solar, "month", "2026-09-01")

    heading, *rows = downloaded(solar, asked, delimiter=";", accept_language="nl")

    assert heading[:2] == ["Periode", "Verbruikt (kWh)"]
    assert heading[4:6] == ["Kosten (€)", "Een jaar eerder, september 2025 (€)"]
    assert rows[0][:2] == ["1 sep 2026", "9,600"]
    assert [row[4] for row in rows] == [str(day).replace(".", ",") for day in bars]


def test_a_program_that_asks_the_portal_for_costs_gets_the_same_figures(solar):
    [supply] = supplies_of("C-1", today=timezone.localdate())
    window = supply.window(days("2026-09-01", "2026-10-01"))

    each = costs_per_point(supply, window, window.summarised(Resolution.DAY))

    total = cost_so_far(supply, window).total
    assert (total, list(each.values())) == in_euros(solar, "month", "2026-09-01")


def test_a_month_with_a_change_of_product_adds_up_to_both_invoices(api):
    add_supplier(api)
    add_household(api, from_="2026-09-01", to="2026-09-12", invoicing="monthly")
    add_product(api, pricing="dual")
    add_contract(api, id="CT-2", product="dual", from_="2026-09-12", invoicing="monthly")
    upload_flat(api, "2026-09-01", "2026-10-01", 0.123)
    bill(api, "2026-10-01")
    drain("portal.summaries")

    _, [september, *_] = in_euros(logged_in(), "year", "2026-09-01")

    assert september == charged(invoices(api) + invoices(api, "CT-2"))


def test_homes_total_has_the_fixed_costs_of_a_silent_meter_and_says_what_it_lacks(api):
    add_household(api, from_="2026-09-01")
    add_household(
        api, 2, customer={"id": "C-1"}, connection={"commodity": "gas"}, from_="2026-09-01"
    )
    upload_flat(api, "2026-09-01", "2026-10-06", 0.1)
    upload_flat(api, "2026-09-01", "2026-09-20", 0.01, unit="m3", ean=ean_of(2))
    drain("portal.summaries")
    electricity = Decimal(costs(api, "2026-10-01", "2026-10-06")["total"])

    said = text_of(logged_in().get("/"))

    # Five days of (0.20 + 1.00) x 1.21
    assert f"Cost so far €{electricity + Decimal('7.26')} can still change: Gas: Readings" in said


def test_what_would_hold_an_invoice_stands_beside_the_figure(api):
    add_household(
        api, from_="2026-10-05", connection={"gridFees": ...}, product={"pricing": "dynamic"}
    )
    upload(api, "2026-10-05", [500, *[0.1] * 95])
    drain("portal.summaries")
    client = logged_in()

    def caveats(path):
        """Of the costs so far; the instalment's forecast has its own."""
        return set(document(client.get(path)).xpath("//dd[contains(@class, 'caveat')]/text()"))

    lasting = {"We are checking an unusual reading", "The grid fee is not known yet"}
    assert caveats("/") == lasting | {"Some market prices are not in yet, and count as zero"}
    send_prices(api, "2026-10-05", "2026-10-06", 100)
    assert caveats("/") == caveats("/usage/") == caveats("/usage/?unit=eur") == lasting


def test_a_cost_waits_with_the_usage_for_readings_that_are_not_processed(api):
    add_household(api, from_="2026-10-05")
    upload(api, "2026-10-05", [0.5] * 48)
    drain()
    client = logged_in()
    before = in_euros(client, "day", "2026-10-05")

    upload(api, "2026-10-05T12:00:00+02:00", [0.5] * 48)
    assert in_euros(client, "day", "2026-10-05") == before

    drain()
    assert len(in_euros(client, "day", "2026-10-05")[1]) == 96


@pytest.mark.system
@pytest.mark.parametrize(
    ("name", "year", "invoicing"),
    [
        ("slimmemeterportal_elec_2023.xlsx", 2023, "yearly"),
        ("dsmrreader_hourly_2024.csv", 2024, "monthly"),
    ],
)
def test_a_real_year_goes_from_upload_to_portal_to_invoice(api, reference, name, year, invoicing):
    start, end = f"{year}-01-01", f"{year + 1}-01-01"
    add_supplier(api)
    add_household(api, from_=start, to=end, product=SOLAR, invoicing=invoicing)
    post_file(api, f"/imports?ean={EAN}", (reference / "data/meters" / name).read_bytes())
    estimate_gaps(EAN, period=days(start, end), now=timezone.now())
    drain("portal.summaries")
    client = logged_in()

    total, months = in_euros(client, "year", start)
    assert costs(api, start, end)["caveats"] == []
    assert bill(api, end)["held"] == []

    bills = invoices(api)
    assert total == charged(bills) > 100
    assert invoicing == "yearly" or months == [charged([each]) for each in bills]
    assert in_euros(client, "year", start) == (total, months)
    assert in_euros(client, "month", f"{year}-12-01")[0] == months[11]


def test_staff_see_the_costs_of_a_month_with_a_change_of_product(api, staff):
    add_supplier(api)
    add_household(api, from_="2026-09-01", invoicing="monthly")
    add_product(api, pricing="dual")
    change = {"product": "dual", "from": "2026-09-16"}
    following = api.post("/contracts/CT-1/change-product", change, expect=201).json()["id"]
    upload_flat(api, "2026-09-01", "2026-10-01", 0.1)
    bill(api, "2026-10-01")
    drain()
    total = charged(invoices(api) + invoices(api, following))

    september = text_of(logged_in().get(f"/usage/{EAN}/", {"view": "month", "unit": "eur"}))
    page = staff.get("/admin/contracts/customer/C-1/change/").text

    assert f"€{total}" in september
    assert f"Costs in September 2026: <b>€{total}</b>" in page
    assert "with tax and VAT. Readings are missing" in page
