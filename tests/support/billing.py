"""Billing a household, as an outside program does it."""

from datetime import date, timedelta
from decimal import Decimal

from kestrel.core.periods import Period
from tests.support.bus import drain
from tests.support.contracts import EAN

SUPPLIER = {
    "name": "Sample Energy",
    "email": "service@example.com",
    "phone": "+31 10 000 0000",
    "address": {"street": "Proefweg", "number": "2", "postcode": "3011 AA", "city": "Rotterdam"},
    "vatId": "NL000099998B57",
    "chamberOfCommerce": "87654321",
    "iban": "NL02ABNA0123456789",
    "bic": "ABNANL2A",
    "creditorId": "NL69ZZZ123456780000",
}


def add_supplier(api, **overrides):
    return api.put("/supplier", SUPPLIER | overrides, expect=200).json()


def days(start, end):
    return Period(date.fromisoformat(str(start)), date.fromisoformat(str(end)))


def quarters_in(period):
    return (period.ends_at - period.starts_at) // timedelta(minutes=15)


def send_days(api, start, end, each="0.1", *, ean=EAN, unit="kwh", **fields):
    """The same amount in every quarter-hour from one date up to another; or a list of amounts."""
    period = days(start, end)
    values = each if isinstance(each, list) else [each] * quarters_in(period)
    reading = {"ean": ean, "intervalStart": period.starts_at.isoformat(), unit: values}
    return api.post("/readings", reading | fields, expect=200).json()


def send_total(api, start, end, total, **options):
    """This much in all, a little in each of the period's first quarter-hours."""
    count = quarters_in(days(start, end))
    whole, rest = divmod(int(Decimal(str(total)) * 1000), count)
    values = [Decimal(whole + (slot < rest)).scaleb(-3) for slot in range(count)]
    return send_days(api, start, end, values, **options)


def send_prices(api, start, end, eur_per_mwh):
    """The same market price for every hour from one date up to another."""
    period = days(start, end)
    hours = [period.starts_at + timedelta(hours=n) for n in range(quarters_in(period) // 4)]
    rows = ["start,eur_per_mwh", *(f"{hour.isoformat()},{eur_per_mwh}" for hour in hours)]
    api.post("/market-prices", "\n".join(rows), content_type="text/csv", expect=200)


def confirm_taxes(api):
    rows = [row | {"provisional": False} for row in api.get("/tax-rates").json()]
    api.put("/tax-rates", rows, expect=200)


def bill(api, until, **options):
    """Runs a bill run to its end, and returns its answer. Invoices are not mailed until a drain."""
    run = api.post("/bill-runs", {"until": str(until)} | options, expect=202).json()
    drain("command.run_billing_batch")
    answer = api.get(f"/bill-runs/{run['id']}", expect=200).json()
    assert answer["status"] == "done"
    assert not [held for held in answer["held"] if held["code"] == "failed"], answer
    return answer


def invoices(api, contract="CT-1", **filters):
    params = {"contract": contract, "limit": 1000} | filters
    return api.get("/invoices", params, expect=200).json()["items"]


def credit(api, invoice, expect=201):
    path = f"/invoices/{invoice['number']}/credit-note"
    return api.post(path, {"reason": "Wrong name"}, expect=expect).json()


def amounts(bill):
    """The amounts of an invoice or a preview, summed per kind of line."""
    found = {}
    for line in bill["lines"]:
        found[line["kind"]] = found.get(line["kind"], 0) + Decimal(line["amount"])
    return {kind: str(amount) for kind, amount in found.items()}


def costs(api, start, end, resolution="day", *, contract="CT-1", expect=200):
    asked = {"from": str(start), "to": str(end), "resolution": resolution}
    return api.get(f"/contracts/{contract}/costs", asked, expect=expect).json()


def charged(bills):
    """What these invoices charge with VAT, before instalments are deducted."""
    return sum(
        Decimal(each["total"]) + Decimal(each["instalmentsDeducted"])
        for each in bills
        if each["kind"] != "instalment"
    )
