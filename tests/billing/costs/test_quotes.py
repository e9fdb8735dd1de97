from decimal import Decimal

import pytest

from kestrel.core.money import cents
from tests.support.billing import amounts, send_prices, send_total
from tests.support.contracts import EXTRAS, WINDOWS, add_household, add_product

PRICES = [{"from": "2023-01-01", "rate": "0.25", "perDay": "0.20", "feedIn": "0.05"}]


def share_fee(api, operator="Sample Grid", per_day="1.00", capacity="3x25A"):
    fees = [{"from": "2023-01-01", "perDay": per_day}]
    body = {"gridOperator": operator, "capacity": capacity, "fees": fees}
    api.put("/grid-fees", body, expect=200)


def quoted(api, product="single", expect=200, **asked):
    body = {"product": product, "from": "2025-01-01", "yearlyUse": 3000} | asked
    return api.post("/quotes", body, expect=expect).json()


def codes(quote):
    return [each["code"] for each in quote["caveats"]]


def test_a_quote_has_the_lines_of_the_invoice_for_the_same_year(api):
    add_household(api, product={"prices": PRICES}, from_="2025-01-01")
    share_fee(api)
    send_total(api, "2025-01-01", "2026-01-01", 3000)
    send_total(api, "2025-01-01", "2026-01-01", 3400, direction="export")
    bill = api.get("/contracts/CT-1/preview", {"from": "2025-01-01", "to": "2026-01-01"}).json()

    quote = quoted(api, yearlyExport=3400, gridOperator="Sample Grid", capacity="3x25A")

    assert (quote["lines"], quote["total"], quote["caveats"]) == (bill["lines"], bill["total"], [])


def test_the_instalment_is_a_twelfth_rounded_up_and_the_term_is_the_products(api):
    add_product(api, termMonths=36)
    quote = quoted(api)
    assert 0 <= Decimal(quote["instalment"]) - Decimal(quote["total"]) / 12 < 1
    assert (quote["to"], quote["fixedUntil"]) == ("2026-01-01", "2028-01-01")


def test_a_year_across_the_end_of_netting_nets_only_the_days_before_it(api):
    add_product(api, prices=PRICES)
    quote = quoted(api, yearlyExport=2000, **{"from": "2026-07-01"})
    [paid] = [line for line in quote["lines"] if line["kind"] == "feed_in"]
    assert (paid["from"], paid["price"][:6]) == ("2027-01-01", "-0.125")
    assert 900 < Decimal(paid["quantity"]) < 1100
    assert "provisional_tax_row" in codes(quote)


def test_a_dynamic_product_takes_the_market_prices_of_the_last_year(api, clock):
    add_product(api, pricing="dynamic")
    assert "few_market_prices" in codes(quoted(api, "dynamic"))
    send_prices(api, "2026-01-05", "2026-01-07", 80)
    assert amounts(quoted(api, "dynamic"))["supply_market"] == "240.00"


def test_dynamic_gas_takes_the_gas_prices_of_the_last_year(api):
    add_product(api, commodity="gas", pricing="dynamic")
    send_prices(api, "2026-01-05", "2026-01-07", 80)
    assert amounts(quoted(api, "gas", yearlyUse=1000))["supply_market"] == "350.00"
    table = "start,eur_per_m3\n2026-01-05,0.50\n2026-01-06,0.50"
    api.post("/market-prices?commodity=gas", table, content_type="text/csv", expect=200)
    found = amounts(quoted(api, "gas", yearlyUse=1000))
    assert (found["supply_market"], found["markup"]) == ("500.00", "20.00")


def test_windows_divide_the_year_and_extras_count_as_for_a_newcomer(api):
    add_product(api, **WINDOWS, extras=EXTRAS)
    lines = quoted(api, "windows")["lines"]

    kwh = {x["window"]: Decimal(x["quantity"]) for x in lines if x["kind"] == "supply_window"}
    assert sum(kwh.values()) == 3000
    assert 0 < kwh["sun"] < kwh["night"] < kwh["other"]
    supply = sum(Decimal(x["amount"]) for x in lines if x["kind"] == "supply_window")
    extras = {x["text"]: Decimal(x["amount"]) for x in lines if x["kind"] == "extra"}
    assert extras == {"Bonus": -50, "Wind": 15, "Discount": cents(-supply / 20)}


def test_an_unknown_grid_fee_is_assumed_and_named(api):
    add_product(api)
    assert codes(quoted(api)) == ["no_grid_fee"]
    for operator, per_day in [("A", "3.00"), ("B", "1.00"), ("C", "2.00")]:
        share_fee(api, operator, per_day)
    quote = quoted(api, gridOperator="Elsewhere")
    assert (amounts(quote)["grid_fee"], codes(quote)) == ("730.00", ["grid_fee_assumed"])


@pytest.mark.parametrize("slip", [{"yearlyExport": 5}, {"capacity": "3x25A"}, {"yearlyUse": -1}])
def test_what_does_not_fit_gas_is_refused(api, slip):
    add_product(api, commodity="gas")
    assert amounts(quoted(api, "gas", yearlyUse=1000))["supply"] == "250.00"
    quoted(api, "gas", expect=422, **slip)
