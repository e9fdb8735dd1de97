from datetime import date
from decimal import Decimal

import pytest

from apps.billing import operations, queries
from tests.support.billing import amounts, bill, invoices, send_total
from tests.support.bus import drain
from tests.support.contracts import add_household

SOLAR = {"prices": [{"from": "2023-01-01", "rate": "0.25", "perDay": "0.20", "feedIn": "0.05"}]}


def take_over(settled_until, on, **fields):
    days = {"settled_until": settled_until, "taken_over_on": on}
    days = {name: date.fromisoformat(day) for name, day in days.items()}
    operations.take_over_years([operations.TakenOverYear(contract_id="CT-1", **days, **fields)])


def send_summer(api):
    send_total(api, "2025-04-01", "2025-10-01", 500)
    send_total(api, "2025-04-01", "2025-10-01", 1500, direction="export")


def send_autumn(api, end, total):
    send_total(api, "2025-10-01", end, total)
    send_total(api, "2025-10-01", end, 0, direction="export")


def test_a_yearly_contract_is_netted_over_its_whole_year_and_deducts_all_instalments(api):
    add_household(api, from_="2023-04-01", instalment="40.00", product=SOLAR)
    send_summer(api)
    take_over("2025-04-01", "2025-10-01", instalments_total=Decimal("240.00"))
    send_autumn(api, "2026-04-01", 1800)

    bill(api, "2026-04-01")

    *instalments, settlement, _ = invoices(api)
    assert (len(instalments), instalments[0]["from"]) == (6, "2025-10-01")
    assert (settlement["from"], settlement["instalmentsDeducted"]) == ("2025-04-01", "480.00")
    assert amounts(settlement)["supply"] == "200.00"
    assert list(queries.audit()) == []


@pytest.mark.parametrize("readings_come_first", [True, False])
def test_what_a_monthly_contract_had_settled_counts_as_charged(api, readings_come_first):
    add_household(api, from_="2023-04-01", invoicing="monthly", product=SOLAR)
    if readings_come_first:
        send_summer(api)
    take_over("2025-10-01", "2025-10-01")
    send_summer(api)
    send_autumn(api, "2025-11-01", 300)

    bill(api, "2025-11-01")

    [october] = invoices(api)
    assert (october["from"], october["to"]) == ("2025-10-01", "2025-11-01")
    # October's import is netted against the summer's surplus, which had been paid for.
    assert amounts(october).keys() == {"feed_in", "standing_charge", "grid_fee", "tax_reduction"}
    assert amounts(october)["feed_in"] == "15.00"
    assert list(queries.audit()) == []


def test_a_contract_is_taken_over_once_and_within_its_days(api):
    add_household(api, from_="2025-04-01")

    with pytest.raises(operations.CannotTakeOver, match="outside its days"):
        take_over("2025-03-01", "2025-10-01")
    take_over("2025-04-01", "2025-10-01")
    with pytest.raises(operations.CannotTakeOver, match="already"):
        take_over("2025-04-01", "2025-10-01")


def test_an_end_before_the_year_that_was_taken_over_is_held_with_that_reason(api):
    add_household(api, from_="2025-08-01")
    send_total(api, "2026-07-01", "2026-08-01", 100)
    take_over("2026-08-01", "2026-10-01")

    api.post("/contracts/CT-1/end", {"on": "2026-08-01", "reason": "Switch"}, expect=200)
    drain()

    assert [hold.code for hold in queries.holds()] == ["ended_before_takeover"]
