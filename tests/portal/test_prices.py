from datetime import timedelta
from decimal import Decimal

import pytest
from django.urls import reverse

from tests.support.bus import drain
from tests.support.contracts import EAN, add_contract, add_household, add_product
from tests.support.metering import days, upload_flat
from tests.support.portal import document, logged_in, text_of

FEED_IN = [{"from": "2023-01-01", "perDay": "0.20", "rate": "0.25", "feedIn": "0.05"}]


def send_prices(api, start, end, price_in_hour):
    period = days(start, end)
    hours = range((period.ends_at - period.starts_at) // timedelta(hours=1))
    rows = [
        f"{(period.starts_at + timedelta(hours=n)).isoformat()},{price_in_hour(n)}" for n in hours
    ]
    body = "\n".join(["start,eur_per_mwh", *rows])
    api.post("/market-prices", body, content_type="text/csv", expect=200)


def offers(client):
    drain("portal.summaries")
    lists = document(client.get("/what-if/")).xpath("//ul[@class='list']")
    return [
        {name: total for name, *total in (each.xpath(".//strong/text()") for each in offered)}
        for offered in lists
    ]


def preview(api, start, end):
    return api.get("/contracts/CT-1/preview", {"from": start, "to": end}, expect=200).json()[
        "total"
    ]


def test_what_if_prices_the_customers_own_usage_on_each_offer_cheapest_first(api):
    add_household(api, from_="2026-09-01")
    add_product(
        api,
        code="cheap",
        name="Sample cheap",
        prices=[{"from": "2026-10-01", "perDay": "0.20", "rate": "0.15"}],
    )
    add_product(api, code="gone", name="Gone", onOffer=False)
    add_product(api, commodity="gas")
    add_product(api, pricing="dynamic")
    upload_flat(api, "2026-09-01", "2026-09-11", 0.125)

    [found] = offers(logged_in())

    own = Decimal(preview(api, "2026-09-01", "2026-09-11"))
    saved = 120 * Decimal("0.10") * Decimal("1.21")
    assert list(found.items()) == [
        ("Sample cheap", [f"€{own - saved:.2f}"]),
        ("Sample single", [f"€{own}"]),
        ("Sample dynamic", []),
    ]


def test_what_if_shows_what_the_end_of_net_metering_costs(api):
    add_household(api, from_="2026-09-01", product={"prices": FEED_IN})
    upload_flat(api, "2026-09-01", "2026-09-11", 0.25)
    upload_flat(api, "2026-09-01", "2026-09-11", 0.125, direction="export")

    netted, apart = (Decimal(each["Sample single"][0][1:]) for each in offers(logged_in()))

    assert netted == Decimal(preview(api, "2026-09-01", "2026-09-11"))
    of_2027 = api.get("/tax-rates").json()[-1]
    api.put("/tax-rates", [of_2027 | {"from": "2026-01-01"}], expect=200)
    assert apart == Decimal(preview(api, "2026-09-01", "2026-09-11"))


def test_what_if_for_a_large_connection_nets_nothing(api):
    large = {"capacity": "160kVA"}
    add_household(api, from_="2026-09-01", product={"prices": FEED_IN}, connection=large)
    upload_flat(api, "2026-09-01", "2026-09-11", 0.25)
    upload_flat(api, "2026-09-01", "2026-09-11", 0.125, direction="export")

    assert offers(logged_in()) == [
        {"Sample single": [f"€{preview(api, '2026-09-01', '2026-09-11')}"]}
    ]


def test_what_if_and_the_instalment_advice_say_what_they_lack(api):
    add_household(
        api, from_="2026-09-01", product={"prices": FEED_IN}, connection={"gridFees": ...}
    )
    add_product(api, code="unpaid", name="Unpaid")
    upload_flat(api, "2026-09-01", "2026-09-11", 0.125)
    upload_flat(api, "2026-09-01", "2026-09-11", 0.25, direction="export")
    drain("portal.summaries")
    client = logged_in()

    until, later = text_of(client.get("/what-if/")).split("From 2027")
    advice = text_of(client.get(reverse("portal:instalment", args=[EAN])))

    assert [each.count("The grid fee is not known") for each in (until, later, advice)] == [1, 1, 1]
    assert ["are provisional" in each for each in (until, later, advice)] == [False, True, True]
    assert until.index("Unpaid") < until.index("The feed-in price is not known")


def test_what_if_takes_the_last_twelve_months_and_no_more(api):
    add_household(api, from_="2025-01-01")
    upload_flat(api, "2025-09-01", "2026-10-01", 0.1)
    drain("portal.summaries")

    said = text_of(logged_in().get("/what-if/"))

    assert "1 Oct 2025 \N{EN DASH} 30 Sep 2026" in said
    assert "Used 3,504 kWh" in said


@pytest.fixture
def dynamic(api):
    add_household(api, product={"pricing": "dynamic"})
    return logged_in()


def test_a_dynamic_customer_sees_todays_prices_and_tomorrows_once_they_are_in(api, dynamic):
    send_prices(api, "2026-10-06", "2026-10-07", lambda hour: {3: -200, 12: 300}.get(hour, 100))

    said = text_of(dynamic.get(f"/prices/{EAN}/"))

    # (market price + markup 0.02 + tax 0.09161) x 1.21
    assert "Now €0.498 12:00" in said
    assert "Lowest \N{MINUS SIGN}€0.107 03:00" in said
    assert "Tomorrow 7 October 2026 These prices are not in yet" in said

    send_prices(api, "2026-10-07", "2026-10-08", lambda hour: 50)
    assert "not in yet" not in text_of(dynamic.get(f"/prices/{EAN}/"))


@pytest.mark.parametrize("pricings", [("single", "dynamic"), ("dynamic", "single")])
def test_each_day_has_the_prices_of_its_own_contract(api, pricings):
    add_household(api, product={"pricing": pricings[0]}, to="2026-10-07")
    add_product(api, pricing=pricings[1])
    add_contract(api, id="CT-2", product=pricings[1], from_="2026-10-07")
    send_prices(api, "2026-10-06", "2026-10-08", lambda hour: 100)
    client = logged_in()

    days = text_of(client.get(f"/prices/{EAN}/")).split("Tomorrow 7 October")

    for pricing, said in zip(pricings, days, strict=True):
        assert ("Supply €0.413" in said) == (pricing == "single")
        assert ("Average €0.256" in said) == (pricing == "dynamic")
    assert "Prices today and tomorrow" in text_of(client.get("/"))


def test_an_open_prices_page_is_due_for_an_update_every_quarter_and_with_new_prices(
    api, dynamic, clock
):
    main = document(dynamic.get(f"/prices/{EAN}/")).find(".//main")

    def stamp():
        return dynamic.get(main.get("data-stamp-url")).text

    assert stamp() == main.get("data-stamp")
    clock.set("2026-10-06T12:15:00+02:00")
    later = stamp()
    send_prices(api, "2026-10-07", "2026-10-08", lambda hour: 50)
    assert len({main.get("data-stamp"), later, stamp()}) == 3


def test_the_contract_shows_its_prices_with_tax_and_an_announced_change(api):
    prices = [*FEED_IN, {"from": "2026-12-01", "perDay": "0.20", "rate": "0.30"}]
    add_household(api, product={"prices": prices})

    now, later = text_of(logged_in().get(f"/account/contract/{EAN}/")).split("From 1 December 2026")

    assert "Supply per kWh, €0.25000 without tax €0.4133" in now
    assert "Grid fee per day, €1.00000 without tax €1.2100" in now
    assert "Supply per kWh, €0.30000 without tax €0.4738" in later
