"""Bills that were worked out apart from Kestrel, in exact fractions, line by line.

Most start from a real meter or price file, which is not in the repository. `cases/sums.jsonl` has
what those files add up to, so that the money is tested without them too.
"""

import json
from pathlib import Path

import pytest

from apps.billing.queries.measuring import measure
from apps.billing.queries.terms import terms_of
from apps.billing.rating.parts import spans_of
from apps.billing.rating.rate import rate
from apps.billing.rating.sums import Sums
from apps.billing.schemas import PreviewOut
from apps.contracts.queries import contract
from tests.support.billing import add_supplier, bill, confirm_taxes, days, invoices
from tests.support.contracts import EAN, add_household

FOLDER = Path(__file__).with_name("cases")
CASES = sorted({path.stem for path in FOLDER.glob("*.json")} - {"supplier", "tax-rates"})
LINE_KEYS = ("kind", "from", "to", "quantity", "amount", "vatRate")


def read(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def sums_of(name):
    rows = map(json.loads, (FOLDER / "sums.jsonl").read_text().splitlines())
    return {days(start, end): Sums(*sums) for case, start, end, sums in rows if case == name}


def sign(api, case):
    """Returns its terms."""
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
    return terms_of([contract("CT-1")])["CT-1"]


def upload(api, case, request):
    def outside(key):
        return (request.getfixturevalue("reference") / case[key]).read_bytes()

    if "priceFile" in case:
        api.post("/market-prices", outside("priceFile"), content_type="text/xml", expect=200)
    if "meterFile" in case:
        file = outside("meterFile")
        api.post(f"/imports?ean={EAN}", file, content_type="application/octet-stream", expect=200)
    else:
        api.post("/readings", [each | {"ean": EAN} for each in case["readings"]], expect=200)


def essentials(bill):
    lines = sorted(tuple(line[key] for key in LINE_KEYS) for line in bill["lines"])
    return lines, bill["net"], bill["vat"], bill["total"]


@pytest.mark.parametrize("name", CASES)
def test_a_worked_bill_follows_from_its_sums(api, name):
    case = read(name)

    rating = rate(sign(api, case), days(case["from"], case["to"]), sums_of(name))

    shown = PreviewOut.model_validate(rating).model_dump(mode="json", by_alias=True)
    assert essentials(shown) == essentials(case["expected"])


@pytest.mark.parametrize("name", CASES)
def test_a_worked_bill_is_previewed_and_invoiced_from_its_files(api, clock, request, name):
    clock.set("2027-01-05T12:00:00+01:00")
    case = read(name)
    add_supplier(api, **read("supplier"))
    spans = spans_of(sign(api, case), days(case["from"], case["to"]))
    upload(api, case, request)

    period = {"from": case["from"], "to": case["to"]}
    preview = api.get("/contracts/CT-1/preview", period, expect=200).json()
    confirm_taxes(api)
    bill(api, case["to"])

    assert essentials(preview) == essentials(case["expected"])
    [invoice] = invoices(api)
    assert essentials(invoice) == essentials(case["expected"])
    measured = [each.measured for each in measure([(EAN, span) for span in spans]).values()]
    assert {each.period: each.sums for each in measured} == sums_of(name)


def test_the_shipped_tax_rows_are_those_of_the_worked_bills(api):
    shipped = api.get("/tax-rates").json()

    assert api.put("/tax-rates", read("tax-rates"), expect=200).json() == shipped
