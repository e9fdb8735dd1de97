from decimal import Decimal

from tests.support.billing import amounts, bill, confirm_taxes, invoices, send_days, send_total
from tests.support.contracts import add_household

SOLAR = {"prices": [{"from": "2023-01-01", "rate": "0.25", "perDay": "0.20", "feedIn": "0.05"}]}


def periods(found):
    return [(each["kind"], each["from"], each["to"]) for each in found]


def preview(api, start, end):
    return api.get("/contracts/CT-1/preview", {"from": start, "to": end}, expect=200).json()


def test_a_month_is_settled_once_it_has_ended(api, monthly):
    send_total(api, "2026-06-01", "2026-07-01", 100)

    assert bill(api, "2026-06-30")["issued"] == 0
    assert bill(api, "2026-07-01")["issued"] == 1
    assert bill(api, "2026-07-01")["issued"] == 0

    [invoice] = invoices(api)
    assert amounts(invoice) == {
        "supply": "25.00",
        "standing_charge": "6.00",
        "grid_fee": "30.00",
        "energy_tax": "9.16",
        "tax_reduction": "-42.72",
    }
    assert (invoice["net"], invoice["vat"], invoice["total"]) == ("27.44", "5.76", "33.20")
    assert (invoice["issuedOn"], invoice["dueOn"]) == ("2026-10-06", "2026-10-20")
    assert api.get("/customers/C-1/balance").json()["balance"] == "33.20"


def test_a_later_months_lines_show_its_own_days(api, monthly):
    send_days(api, "2026-06-01", "2026-08-01")

    bill(api, "2026-08-01")

    july = invoices(api)[1]
    assert {(line["from"], line["to"]) for line in july["lines"]} == {("2026-07-01", "2026-08-01")}
    assert july["lines"][0]["quantity"] == "297.600"


def test_a_surplus_earns_back_the_tax_of_earlier_months(api):
    add_household(api, invoicing="monthly", from_="2026-05-01", product=SOLAR)
    send_total(api, "2026-05-01", "2026-06-01", 200)
    send_total(api, "2026-06-01", "2026-07-01", 50)
    send_total(api, "2026-06-01", "2026-07-01", 300, direction="export")

    bill(api, "2026-07-01")

    may, june = map(amounts, invoices(api))
    assert (may["supply"], may["energy_tax"]) == ("50.00", "18.32")
    assert (june["supply"], june["energy_tax"], june["feed_in"]) == ("-50.00", "-18.32", "-2.50")


def test_an_anniversary_within_a_month_closes_the_year_there(api):
    add_household(api, invoicing="monthly", from_="2025-08-17")
    send_days(api, "2025-08-17", "2026-09-01")

    bill(api, "2026-09-01")

    assert periods(invoices(api))[-2:] == [
        ("settlement", "2026-08-01", "2026-08-17"),
        ("settlement", "2026-08-17", "2026-09-01"),
    ]


def test_instalments_fall_on_the_contracts_own_day_and_include_vat(api):
    add_household(api, from_="2026-07-31", instalment="100.01")

    bill(api, "2026-10-06")

    found = invoices(api)
    assert periods(found) == [
        ("instalment", "2026-07-31", "2026-08-31"),
        ("instalment", "2026-08-31", "2026-09-30"),
        ("instalment", "2026-09-30", "2026-10-31"),
    ]
    assert {(each["net"], each["vat"], each["total"]) for each in found} == {
        ("82.65", "17.36", "100.01")
    }


def test_an_instalment_is_split_as_the_forecast_is(api):
    add_household(
        api, from_="2026-01-01", instalment="121.00", connection={"expectedYearlyUse": 8000}
    )

    bill(api, "2026-01-01")

    # A year costs 2,073.00 of supply, 365.00 of grid fees and 213.08 of taxes.
    assert amounts(invoices(api)[0]) == {
        "instalment_supply": "78.19",
        "instalment_grid": "13.77",
        "instalment_taxes": "8.04",
    }


def test_an_instalment_that_is_agreed_later_is_not_backdated(api):
    add_household(api, from_="2026-01-01")
    bill(api, "2026-09-15")

    api.patch("/contracts/CT-1", {"instalment": "80.00"}, expect=200)
    bill(api, "2026-10-06")

    assert periods(invoices(api)) == [("instalment", "2026-10-01", "2026-11-01")]


def test_a_solar_year_across_the_end_of_netting(api, clock):
    clock.set("2027-07-01T08:00:00+02:00")
    add_household(api, from_="2026-07-01", instalment="50.00", product=SOLAR)
    for start, end in [("2026-07-01", "2027-01-01"), ("2027-01-01", "2027-07-01")]:
        send_total(api, start, end, 2000)
        send_total(api, start, end, 1500, direction="export")
    confirm_taxes(api)

    bill(api, "2027-07-01")

    *twelve, settlement, thirteenth = invoices(api)
    assert [(each["kind"], each["total"]) for each in twelve] == [("instalment", "50.00")] * 12
    assert periods([settlement]) == [("settlement", "2026-07-01", "2027-07-01")]
    whole = preview(api, "2026-07-01", "2027-07-01")
    assert settlement["instalmentsDeducted"] == "600.00"
    assert Decimal(settlement["total"]) == Decimal(whole["total"]) - 600
    assert amounts(settlement)["supply"] == "625.00"
    # Without netting: 4,000 kWh at 0.25 + 0.08802, 366 days at 1.20, less the reduction, with
    # VAT; and 3,000 kWh paid at half the rate. That is 1,163.90 a year.
    assert settlement["nextInstalment"] == thirteenth["total"] == "97.00"
    assert periods([thirteenth]) == [("instalment", "2027-07-01", "2027-08-01")]
    assert api.get("/contracts/CT-1").json()["instalment"] == "97.00"


def test_a_provisional_tax_row_holds_the_settlement_but_not_the_instalments(api, clock):
    clock.set("2027-02-01T08:00:00+01:00")
    add_household(api, from_="2026-02-01", instalment="50.00")
    send_days(api, "2026-02-01", "2027-02-01")

    run = bill(api, "2027-02-01")

    assert run["issued"] == 13
    assert "2027-01-01 is provisional" in run["held"][0]["reason"]
    assert "provisional" in preview(api, "2026-12-01", "2027-02-01")["warnings"][0]

    confirm_taxes(api)
    assert bill(api, "2027-02-01")["held"] == []
    assert invoices(api)[-1]["instalmentsDeducted"] == "600.00"
    assert api.get("/holds").json()["items"] == []


def test_a_contracts_end_brings_one_final_invoice(api):
    add_household(api, from_="2026-06-01", to="2026-08-15", instalment="60.00")
    send_days(api, "2026-06-01", "2026-10-01")

    bill(api, "2026-10-06")
    assert bill(api, "2026-10-06")["issued"] == 0

    *instalments, final = invoices(api)
    assert len(instalments) == 3
    assert periods([final]) == [("final", "2026-06-01", "2026-08-15")]
    whole = preview(api, "2026-06-01", "2026-08-15")
    assert api.get("/customers/C-1/balance").json()["balance"] == whole["total"]
