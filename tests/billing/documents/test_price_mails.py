"""The customer uses 9.6 kWh a day, so 3,504 a year. In 2026 the energy tax is 0.09161."""

import re
from decimal import Decimal

from apps.contracts import tasks
from kestrel.mail.models import Mail
from tests.support.billing import send_days, send_prices
from tests.support.bus import drain
from tests.support.contracts import add_household, add_product, address

ENGLISH = {"language": "en"}
DEARER = {"rate": "0.30", "perDay": "0.20", "feedIn": "0.05"}


def with_a_year_of_use(api, *, customer=ENGLISH, product=(), export=None, **terms):
    prices = [DEARER | {"from": "2023-01-01", "rate": "0.25"}]
    product = {"prices": prices} | dict(product)
    add_household(api, customer=customer, product=product, from_="2025-10-01", **terms)
    send_days(api, "2025-10-01", "2026-10-06", "0.1")
    if export:
        send_days(api, "2025-10-01", "2026-10-06", export, direction="export")


def announce(api, day):
    api.post("/products/single/prices", DEARER | {"from": day}, expect=201)


def mailed():
    drain("command.send_price_notices", "command.mail_price_change", "command.mail_rollover")
    return Mail.objects.get().body


def euros_in(body, pattern):
    return Decimal(re.search(pattern.replace("€", r"€([\d,]+\.\d\d)"), body)[1].replace(",", ""))


def test_a_household_gets_old_and_new_all_in_and_what_that_does_to_its_year(api):
    with_a_year_of_use(api)
    announce(api, "2026-12-01")

    body = mailed()

    assert "Supply, per kWh: was €0.41335, becomes €0.47385" in body
    assert "Standing charge, per day: stays €0.24200" in body
    assert "use 3,504 kWh a year" in body
    assert abs(euros_in(body, "That is € more") - Decimal("211.99")) <= Decimal("0.05")
    assert "changes in taxes" not in body


def test_a_business_gets_bare_prices_and_its_year_without_vat(api):
    with_a_year_of_use(api, customer=ENGLISH | {"kind": "business"})
    announce(api, "2026-12-01")

    body = mailed()

    assert "Supply, per kWh: was €0.25000, becomes €0.30000" in body
    assert abs(euros_in(body, "That is € more") - Decimal("175.20")) <= Decimal("0.05")


def test_the_end_of_netting_on_the_same_day_is_told_apart_from_the_new_price(api):
    with_a_year_of_use(api, export="0.05")
    announce(api, "2027-01-01")

    body = mailed()

    ours = euros_in(body, "That is € more") - euros_in(body, "a rise of € from changes in taxes")
    # Feed-in earns at least half the rate from 2027: 0.025 more for each of 1,752 kWh.
    assert abs(ours - Decimal("211.99") + Decimal("43.80")) <= Decimal("0.05")


def test_a_dynamic_product_has_the_tax_in_its_markup_and_the_market_on_top(api):
    add_household(api, customer=ENGLISH, product={"pricing": "dynamic"}, from_="2026-09-01")
    send_days(api, "2026-09-01", "2026-10-01")
    send_prices(api, "2026-09-01", "2026-10-01", 100)
    dearer = {"from": "2026-12-01", "markup": "0.03", "perDay": "0.20"}
    api.post("/products/dynamic/prices", dearer, expect=201)

    body = mailed()

    assert "Markup, per kWh: was €0.13505, becomes €0.14715" in body
    assert "The market price of each quarter of an hour comes on top" in body
    # September's 288 kWh are taken as 8% of a year.
    assert abs(euros_in(body, "That is € more") - Decimal("43.56")) <= Decimal("0.05")


def test_a_year_of_gas_counts_with_its_correction_factor(api):
    factors = [{"from": "2023-01-01", "factor": "1.1"}]
    gas = {"commodity": "gas", "expectedYearlyUse": 1000, "correctionFactors": factors}
    add_household(api, customer=ENGLISH, connection=gas, from_="2026-10-01")
    dearer = {"from": "2026-12-01", "rate": "0.35", "perDay": "0.20"}
    api.post("/products/gas/prices", dearer, expect=201)

    body = mailed()

    assert ("Supply, per m³: was" in body, "Feed-in" in body) == (True, False)
    assert abs(euros_in(body, "That is € more") - Decimal("133.10")) <= Decimal("0.05")


def test_one_mail_covers_each_of_a_customers_addresses(api):
    add_household(api, customer=ENGLISH)
    add_household(api, 2, customer={"id": "C-1"}, connection={"address": address("Dorpsstraat")})
    announce(api, "2026-12-01")

    assert re.findall(r"(\w+) 12.*, from 1 December", mailed()) == ["Kerkstraat", "Dorpsstraat"]


def test_the_rollover_mail_compares_the_two_products(api):
    prices = [{"from": "2023-01-01", "normal": "0.30", "offPeak": "0.30", "perDay": "0.20"}]
    add_product(api, pricing="dual", prices=prices)
    with_a_year_of_use(api, product={"rollsOverTo": "dual"}, fixedUntil="2026-11-01")
    tasks.announce_rollovers()

    body = mailed()

    assert "Supply, per kWh: was €0.41335, and ends" in body
    assert "Supply, off-peak, per kWh: becomes €0.47385" in body
    assert abs(euros_in(body, "That is € more") - Decimal("211.99")) <= Decimal("0.05")
