from decimal import Decimal

import pytest

from apps.contracts.models import Price
from tests.billing.invoicing.test_taken_over_years import take_over
from tests.support.billing import (
    bill,
    charged,
    costs,
    credit,
    invoices,
    send_days,
    send_prices,
    send_total,
)
from tests.support.bus import drain
from tests.support.contracts import add_household, add_product

SEPTEMBER = ("2026-09-01", "2026-10-01")


def preview(api, start, end):
    days = {"from": start, "to": end}
    return Decimal(api.get("/contracts/CT-1/preview", days, expect=200).json()["total"])


def codes(answer):
    return sorted(each["code"] for each in answer["caveats"])


def test_a_december_day_is_taxed_in_the_band_that_the_year_has_reached(api):
    add_household(api, from_="2025-01-01")
    send_total(api, "2025-01-01", "2025-12-10", 8000)
    send_total(api, "2025-12-10", "2025-12-11", 96)

    day = Decimal(costs(api, "2025-12-10", "2025-12-11")["total"])

    year_before, year_after = (preview(api, "2025-01-01", f"2025-12-{x}") for x in (10, 11))
    assert day == year_after - year_before
    assert day > preview(api, "2025-12-10", "2025-12-11") + 2


def test_the_fixed_costs_of_a_day_are_spread_over_its_hours_and_stop_with_the_readings(api):
    add_household(api, from_="2026-10-05", connection={"residential": False})
    send_days(api, "2026-10-05", "2026-10-06", ["0"] * (96 + 48))

    answer = costs(api, "2026-10-05", "2026-10-07", "hour")

    # (0.20 + 1.00) x 1.21 a day
    assert (answer["total"], answer["costsUpTo"]) == ("2.18", "2026-10-06T12:00:00+02:00")
    assert {each["cost"] for each in answer["points"]} == {"0.06", "0.07"}
    assert len(answer["points"]) == 36
    assert "from 2026-10-06 12:00 on" in answer["caveats"][0]["detail"]


def test_all_that_would_hold_an_invoice_is_a_caveat_beside_the_figure(api, clock):
    clock.set("2027-01-04T12:00:00+01:00")
    add_household(
        api, from_="2026-12-31", connection={"gridFees": ...}, product={"pricing": "dynamic"}
    )
    send_prices(api, "2026-12-31", "2027-01-02", 100)
    send_days(api, "2026-12-31", "2027-01-01", ["500", None, *["0.1"] * 94])
    daily = {"ean": api.get("/contracts/CT-1").json()["ean"], "meter": "M-1"}
    readings = [
        daily | {"readAt": f"2027-01-0{n}T00:00:00+01:00", "import": 10 * n} for n in (1, 2, 3)
    ]
    api.post("/register-readings", readings, expect=200)

    for resolution in ("quarter", "month"):
        answer = costs(api, "2026-12-31", "2027-01-03", resolution)

        assert Decimal(answer["total"]) > 100
        assert codes(answer) == [
            "coarse_readings",
            "missing_market_prices",
            "missing_readings",
            "no_grid_fee",
            "provisional_tax_row",
            "readings_under_review",
        ]


def test_export_without_a_price_is_a_caveat_and_so_is_a_gap_earlier_in_the_year(api):
    add_household(api, from_="2026-08-31")
    send_days(api, *SEPTEMBER)
    send_days(api, *SEPTEMBER, "0.2", direction="export")

    answer = costs(api, *SEPTEMBER)

    assert codes(answer) == ["missing_readings", "no_feed_in_price"]
    assert "2026-08-31" in answer["caveats"][0]["detail"]


def test_days_before_the_first_price_and_tax_row_take_those_and_say_so(api):
    add_household(api, from_="2026-09-01")
    send_days(api, *SEPTEMBER)
    complete = costs(api, *SEPTEMBER)
    Price.objects.update(starts_on="2026-09-10")
    of_2026 = api.get("/tax-rates").json()[-2]
    api.put("/tax-rates", [of_2026 | {"from": "2026-09-20"}], expect=200)

    answer = costs(api, *SEPTEMBER)

    assert (answer["total"], codes(answer)) == (complete["total"], ["no_price", "no_tax_row"])


def test_use_above_the_last_band_is_taxed_in_that_band_and_says_so(api):
    add_household(api, from_="2026-09-01")
    send_days(api, *SEPTEMBER)
    of_2026 = api.get("/tax-rates").json()[-2]
    first = of_2026["electricity"][0]
    api.put("/tax-rates", [of_2026 | {"electricity": [first | {"upTo": 9000}]}], expect=200)
    complete = costs(api, *SEPTEMBER, "month")
    api.put("/tax-rates", [of_2026 | {"electricity": [first | {"upTo": 1000}]}], expect=200)

    answer = costs(api, *SEPTEMBER, "month")

    assert (answer["total"], codes(answer)) == (complete["total"], ["above_last_band"])


def test_a_large_connection_costs_what_it_is_invoiced_until_its_contract_is_voided(api):
    prices = [{"from": "2023-01-01", "rate": "0.25", "perDay": "0.20", "feedIn": "0.05"}]
    large = {"connection": {"capacity": "160kVA"}, "customer": {"kind": "business"}}
    add_household(api, from_="2026-09-01", invoicing="monthly", product={"prices": prices}, **large)
    send_days(api, *SEPTEMBER)
    send_days(api, *SEPTEMBER, "0.2", direction="export")
    bill(api, "2026-10-01")
    [invoice] = invoices(api)
    credit(api, invoice)

    assert "energy_tax" in [line["kind"] for line in invoice["lines"]]
    assert costs(api, *SEPTEMBER)["total"] == invoice["total"]

    api.post("/contracts/CT-1/void", {}, expect=200)
    assert costs(api, *SEPTEMBER, expect=404)["code"] == "no_such_contract"


def test_estimates_after_the_last_reading_count_as_they_do_on_the_invoice(api):
    add_household(api, from_="2026-09-01", invoicing="monthly")
    send_days(api, "2026-09-01", "2026-09-20")
    send_days(api, "2026-09-20", "2026-10-01", quality="estimated")
    bill(api, "2026-10-01")

    answer = costs(api, *SEPTEMBER)

    assert (Decimal(answer["total"]), answer["caveats"]) == (charged(invoices(api)), [])


def test_a_silent_meter_keeps_its_fixed_costs(api):
    add_household(api, from_="2026-09-01", connection={"residential": False})

    answer = costs(api, *SEPTEMBER)

    assert (answer["total"], codes(answer)) == ("43.56", ["missing_readings"])


def test_an_exit_fee_is_no_cost_of_any_day(api):
    add_product(api, code="today", prices=[{"from": "2026-01-01", "rate": "0.20", "perDay": "0"}])
    add_household(api, product={"comparable": "today"}, from_="2026-09-01", fixedUntil="2027-09-01")
    send_days(api, *SEPTEMBER)
    api.post("/contracts/CT-1/end", {"on": "2026-10-01", "reason": "Switch"}, expect=200)
    drain()

    [final] = invoices(api)
    [fee] = [Decimal(line["amount"]) for line in final["lines"] if line["kind"] == "exit_fee"]
    total = Decimal(costs(api, "2026-01-01", "2027-01-01", "year")["total"])
    assert total + round(fee * Decimal("1.21"), 2) == charged([final])


def test_the_months_after_a_takeover_equal_their_invoices_and_those_before_it_have_costs(api):
    add_household(api, from_="2025-06-01", invoicing="monthly")
    send_days(api, "2025-06-01", "2026-10-01", "0.037")
    take_over("2026-07-15", "2026-07-15")
    bill(api, "2026-10-01")

    after = costs(api, "2026-07-15", "2026-10-01", "month")["points"]

    assert [each["cost"] for each in after] == [each["total"] for each in invoices(api)]
    assert len(costs(api, "2025-06-01", "2026-07-01", "month")["points"]) == 13


def test_days_outside_the_contract_have_no_points(api):
    add_household(api, from_="2026-09-10", to="2026-09-12")
    send_days(api, *SEPTEMBER)

    whole = api.get("/contracts/CT-1/costs", expect=200).json()

    assert costs(api, *SEPTEMBER)["points"] == whole["points"]
    assert [each["start"][:10] for each in whole["points"]] == ["2026-09-10", "2026-09-11"]
    assert codes(costs(api, "2026-09-12", "2026-09-13")) == ["outside_contract"]


@pytest.mark.parametrize(
    ("asked", "status", "code"),
    [
        (("2026-09-02", "2026-09-01"), 422, "empty_period"),
        (("2020-01-01", "2026-01-01", "hour"), 422, "period_too_long"),
    ],
)
def test_a_period_that_cannot_be_answered_is_refused(api, asked, status, code):
    add_household(api)

    assert costs(api, *asked, expect=status)["code"] == code
    assert costs(api, *SEPTEMBER, contract="CT-2", expect=404)["code"] == "no_such_contract"
