from datetime import date
from decimal import Decimal

import numpy as np
import pytest

from apps.billing import queries
from apps.contracts import queries as contracts
from tests.support.billing import add_supplier, bill, days, send_days, send_total
from tests.support.contracts import add_household, add_product


def preview(api, start, end, expect=200):
    return api.get("/contracts/CT-1/preview", {"from": start, "to": end}, expect=expect).json()


def taxes(answer):
    return [line["amount"] for line in answer["lines"] if line["kind"] == "energy_tax"]


def test_a_large_user_runs_through_three_bands_of_2025(api):
    add_household(api, from_="2025-01-01", connection={"capacity": "3x80A"})
    send_total(api, "2025-01-01", "2026-01-01", 150_000)

    assert taxes(preview(api, "2025-01-01", "2026-01-01")) == ["1015.40", "2774.80", "3868.00"]


def test_a_month_of_2026_is_taxed_at_the_first_band(api):
    add_household(api)
    send_total(api, "2026-04-01", "2026-05-01", "466.75")

    assert taxes(preview(api, "2026-04-01", "2026-05-01")) == ["42.76"]


def test_a_gap_is_named_and_not_counted_as_zero(api):
    add_household(api)
    send_days(api, "2026-06-01", "2026-06-02", ["0.1"] * 10 + [None] * 2 + ["0.1"] * 84)

    problem = preview(api, "2026-06-01", "2026-06-02", expect=409)

    assert problem["code"] == "missing_readings"
    assert "2 quarter-hours" in problem["detail"]
    assert "2026-06-01 02:30" in problem["detail"]


@pytest.mark.parametrize(
    ("start", "end", "status", "code"),
    [
        ("2025-12-31", "2026-01-02", 409, "outside_contract"),
        ("2026-02-01", "2026-02-01", 422, "empty_period"),
        ("2026-02-01", "2099-01-01", 422, "period_too_long"),
        ("2026-02-30", "2026-03-01", 422, "invalid"),
    ],
)
def test_impossible_days_are_refused(api, start, end, status, code):
    add_household(api)

    assert preview(api, start, end, expect=status)["code"] == code


def test_any_usage_can_be_priced_on_another_product_and_without_netting(
    api, django_assert_num_queries
):
    add_household(api)
    add_product(api, pricing="dual")
    contract, monday = contracts.contract("CT-1"), days("2026-06-01", "2026-06-02")
    imported, exported = np.full(96, 1000), np.full(96, 500)
    own = queries.Estimator(contract, monday)
    dual = queries.Estimator(contract, monday, product=contracts.product("dual"), netting=False)

    with django_assert_num_queries(0):
        netted, apart = own.rate(imported, exported), dual.rate(imported, exported)
        exact = own.exact_total(imported, exported)

    assert [x.amount for x in netted.lines if "supply" in x.kind] == [12]
    assert [str(x.amount) for x in apart.lines if "supply" in x.kind] == ["19.20", "6.40"]
    assert 0 < abs(exact - netted.total) < Decimal("0.02")


def test_the_advised_instalment_makes_up_for_what_the_year_will_fall_short(api):
    add_supplier(api)
    add_household(api, from_="2025-01-01", instalment="10.00")
    send_days(api, "2025-01-01", "2026-10-05")
    bill(api, "2026-01-01")
    api.patch("/contracts/CT-1", {"instalment": "50.00"}, expect=200)
    bill(api, "2026-10-06")

    advice = queries.instalment_advice(contracts.contract("CT-1"), today=date(2026, 10, 6))

    # 3,504 kWh at 0.25 + 0.09161, 365 days at 1.20, less 519.80, with VAT.
    assert abs(advice.expected_cost - Decimal("1349.39")) < 1
    assert (advice.invoiced, len(advice.to_come)) == (113 + 9 * 50, 2)
    assert advice.advised == 394
