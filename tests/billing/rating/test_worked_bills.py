"""The worked bills that are kept beside the repository, line by line."""

import json

import pytest

from tests.support.billing import add_supplier, bill, confirm_taxes, invoices
from tests.support.contracts import EAN, add_household

CASES = [
    "dual-year-price-change",
    "dynamic-25-hour-day",
    "dynamic-feed-in-minimum",
    "dynamic-monthly-floor",
    "dynamic-negative-prices",
    "gas",
    "netting-ends",
    "single-year",
    "solar-netting",
    "solar-netting-across-prices",
    "solar-netting-ends-midway",
    "solar-surplus",
    "tax-bands-over-parts",
]
LINE_KEYS = ("kind", "from", "to", "quantity", "amount", "vatRate")


def read(reference, name):
    return json.loads((reference / "cases" / f"{name}.json").read_text())


def set_up(api, reference, case):
    add_household(
        api,
        customer={"kind": case["customerKind"]},
        connection=case["connection"],
        product=case["product"],
        from_=case["from"],
        to=case["to"],
    )
    if "taxRates" in case:
        api.put("/tax-rates", case["taxRates"], expect=200)
    if "priceFile" in case:
        prices = (reference / case["priceFile"]).read_bytes()
        assert api.post("/market-prices", prices, content_type="application/xml").status_code < 300
    if "meterFile" in case:
        file = (reference / case["meterFile"]).read_bytes()
        api.post(f"/imports?ean={EAN}", file, content_type="application/octet-stream", expect=200)
    else:
        api.post("/readings", [each | {"ean": EAN} for each in case["readings"]], expect=200)


def essentials(bill):
    lines = sorted(tuple(line[key] for key in LINE_KEYS) for line in bill["lines"])
    return lines, bill["net"], bill["vat"], bill["total"]


@pytest.mark.parametrize("name", CASES)
def test_a_worked_bill_is_previewed_and_invoiced_line_by_line(api, clock, reference, name):
    clock.set("2027-01-05T12:00:00+01:00")
    case = read(reference, name)
    add_supplier(api, **read(reference, "supplier"))
    set_up(api, reference, case)

    days = {"from": case["from"], "to": case["to"]}
    preview = api.get("/contracts/CT-1/preview", days, expect=200).json()
    confirm_taxes(api)
    bill(api, case["to"])

    assert essentials(preview) == essentials(case["expected"])
    [invoice] = invoices(api)
    assert essentials(invoice) == essentials(case["expected"])


def test_no_worked_bill_is_left_out(reference):
    names = {path.stem for path in (reference / "cases").glob("*.json")}

    assert names == {*CASES, "supplier", "tax-rates"}


def test_the_shipped_tax_rows_are_those_of_the_reference(api, reference):
    shipped = api.get("/tax-rates").json()

    assert api.put("/tax-rates", read(reference, "tax-rates"), expect=200).json() == shipped
