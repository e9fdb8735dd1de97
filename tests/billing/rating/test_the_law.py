"""Limits that the law sets, whatever the tax rows say."""

import pytest

from tests.support.billing import add_supplier, amounts, bill, invoices, send_total
from tests.support.contracts import EAN, add_household

PRICES = [{"from": "2023-01-01", "perDay": "0", "rate": "0.13", "feedIn": "0.02"}]


def solar_day(api, day, after, **connection):
    product = {"prices": PRICES}
    add_household(api, from_=day, invoicing="monthly", product=product, connection=connection)
    send_total(api, day, after, 100)
    send_total(api, day, after, 60, direction="export")


def preview(api, start, end):
    return api.get("/contracts/CT-1/preview", {"from": start, "to": end}, expect=200).json()


@pytest.mark.parametrize(
    ("capacity", "taxed"),
    [(None, 40), ("3x80A", 40), ("55kVA", 40), ("3x100A", 100), ("160kVA", 100)],
)
def test_netting_is_for_connections_up_to_3x80a(api, capacity, taxed):
    solar_day(api, "2026-09-01", "2026-09-11", capacity=capacity)

    lines = preview(api, "2026-09-01", "2026-09-11")["lines"]

    assert sum(float(x["quantity"]) for x in lines if x["kind"] == "energy_tax") == taxed


def test_a_connection_that_turns_out_to_be_large_is_corrected(api):
    add_supplier(api)
    solar_day(api, "2026-09-01", "2026-10-01")
    bill(api, "2026-10-01")

    api.patch(f"/connections/{EAN}", {"capacity": "160kVA"}, expect=200)
    assert bill(api, "2026-10-01")["held"] == []

    correction = amounts(invoices(api)[1])
    assert (correction["supply"], correction["feed_in"]) == ("7.80", "-1.20")


@pytest.mark.parametrize(
    ("day", "after", "paid"),
    [("2029-12-22", "2030-01-01", "-3.90"), ("2030-01-01", "2030-01-11", "-1.20")],
)
def test_the_feed_in_minimum_ends_with_2029(api, clock, day, after, paid):
    clock.set("2030-02-01T12:00:00+01:00")
    solar_day(api, day, after)

    assert amounts(preview(api, day, after))["feed_in"] == paid
