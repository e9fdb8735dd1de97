from datetime import date
from decimal import Decimal

import pytest

from apps.billing import queries
from apps.billing.queries import measuring
from kestrel.events.operations import drain as drain_quietly
from tests.support.billing import (
    amounts,
    bill,
    costs,
    days,
    invoices,
    send_days,
    send_prices,
    send_total,
)
from tests.support.bus import drain
from tests.support.contracts import EAN, add_household
from tests.support.database import in_thread


@pytest.fixture
def june(api, monthly):
    send_total(api, "2026-06-01", "2026-07-01", 100)
    drain("billing.booking")
    bill(api, "2026-07-01")
    return invoices(api)[0]


@pytest.mark.parametrize("booked", [True, False], ids=["booked", "right after the upload"])
def test_late_usage_is_corrected_and_the_first_invoice_stays(api, june, booked):
    for total in (104, 98):
        send_total(api, "2026-06-01", "2026-07-01", total)
        if booked:
            drain("billing.booking")
        assert bill(api, "2026-07-01")["issued"] == 1
        assert bill(api, "2026-07-01")["issued"] == 0

    first, more, less = invoices(api)
    assert first == june
    assert (more["kind"], amounts(more)) == ("correction", {"supply": "1.00", "energy_tax": "0.37"})
    assert amounts(less) == {"supply": "-1.50", "energy_tax": "-0.55"}
    assert list(queries.audit()) == []


def test_a_small_difference_waits_for_the_next_invoice(api, june):
    send_total(api, "2026-06-01", "2026-07-01", 101)
    assert bill(api, "2026-07-01")["issued"] == 0

    send_total(api, "2026-07-01", "2026-08-01", 100)
    assert bill(api, "2026-08-01")["issued"] == 1
    assert amounts(invoices(api)[-1])["supply"] == "25.25"


def test_in_a_closed_year_a_small_difference_waits_until_it_grows(api):
    add_household(api, from_="2026-06-01", to="2026-07-01")
    issued = []
    for total in (100, 101, 102):
        send_total(api, "2026-06-01", "2026-07-01", total)
        issued.append(bill(api, "2026-10-01")["issued"])

    assert issued == [1, 0, 1]
    assert amounts(invoices(api)[-1])["supply"] == "0.50"


def test_a_changed_tax_or_fee_is_corrected(api, june):
    rows = api.get("/tax-rates").json()
    rows[3]["electricity"][0]["rate"] = "0.10161"
    api.put("/tax-rates", rows, expect=200)
    fees = [{"from": "2023-01-01", "perDay": "1.00"}, {"from": "2026-06-21", "perDay": "2.00"}]
    api.patch(f"/connections/{EAN}", {"gridFees": fees}, expect=200)

    bill(api, "2026-07-01")

    correction = amounts(invoices(api)[-1])
    assert (correction["grid_fee"], correction["supply"]) == ("10.00", "0.00")
    assert abs(Decimal(correction["energy_tax"]) - 1) <= Decimal("0.01")


def test_a_day_of_zero_prices_is_corrected_once_it_is_republished(api):
    add_household(api, invoicing="monthly", from_="2026-06-29", product={"pricing": "dynamic"})
    send_days(api, "2026-06-29", "2026-07-01")
    send_prices(api, "2026-06-29", "2026-06-30", 100)
    drain("billing.booking")
    assert bill(api, "2026-07-01")["held"][0]["code"] == "missing_market_prices"
    send_prices(api, "2026-06-30", "2026-07-01", 0)
    bill(api, "2026-07-01")

    send_prices(api, "2026-06-30", "2026-07-01", 200)
    bill(api, "2026-07-01")

    first, correction = map(amounts, invoices(api))
    assert (first["supply_market"], correction) == ("0.96", {"supply_market": "1.92"})


def test_a_correction_that_lands_during_a_run_is_billed_by_the_next(api, monthly, monkeypatch):
    send_total(api, "2026-06-01", "2026-07-01", 100)
    read_usage = measuring.metering.read_usage

    def correct():
        send_total(api, "2026-06-01", "2026-07-01", 104)
        drain_quietly(only=["billing.booking"])

    def read_and_be_overtaken(*args, **options):
        usage = read_usage(*args, **options)
        in_thread(correct).result(60)
        return usage

    with monkeypatch.context() as patch:
        patch.setattr(measuring.metering, "read_usage", read_and_be_overtaken)
        bill(api, "2026-07-01")
    bill(api, "2026-07-01")

    assert [amounts(each)["supply"] for each in invoices(api)] == ["25.00", "1.00"]


def test_months_that_have_not_changed_are_not_read_again(api, june, monkeypatch):
    send_total(api, "2026-07-01", "2026-08-01", 100)
    drain("billing.booking")
    read, read_usage = [], measuring.metering.read_usage
    monkeypatch.setattr(
        measuring.metering,
        "read_usage",
        lambda eans, period: read.append(period) or read_usage(eans, period),
    )

    bill(api, "2026-08-01")

    assert read == [days("2026-07-01", "2026-08-01")]


class TestDaysOverTwoYearsAgo:
    @pytest.fixture(autouse=True)
    def billed_in_2024(self, api):
        add_household(api, from_="2024-09-01", to="2024-12-01")
        for start, end in [("09", "10"), ("10", "11"), ("11", "12")]:
            send_total(api, f"2024-{start}-01", f"2024-{end}-01", 100)
        bill(api, "2024-12-01")

    def press(self, staff, button):
        answer = staff.post(f"/admin/billing/hold/CT-1/do/{button}/", {"_confirmed": "1"})
        assert answer.status_code == 302

    def test_a_refund_or_a_more_recent_month_goes_out_at_once(self, api):
        send_total(api, "2024-09-01", "2024-10-01", 90)
        assert bill(api, "2026-10-06")["issued"] == 1

        send_total(api, "2024-11-01", "2024-12-01", 150)
        assert bill(api, "2026-10-06")["issued"] == 1

    def test_an_extra_charge_waits_until_staff_charge_it(self, api, staff):
        send_total(api, "2024-09-01", "2024-10-01", 140)
        run = bill(api, "2026-10-06")
        assert (run["issued"], run["held"][0]["code"]) == (0, "old_extra_charge")
        assert costs(api, "2024-09-01", "2024-10-01")["caveats"][0]["code"] == "old_extra_charge"

        self.press(staff, "charge")

        assert amounts(invoices(api)[-1])["supply"] == "10.00"
        assert not queries.holds().exists()

    def test_a_waived_charge_does_not_come_back(self, api, staff):
        send_total(api, "2024-09-01", "2024-10-01", 140)
        bill(api, "2026-10-06")

        self.press(staff, "waive")

        run = bill(api, "2026-10-06")
        assert (run["issued"], run["held"], len(invoices(api))) == (0, [], 1)
        assert list(queries.audit()) == []
        assert list(queries.unbilled(date(2026, 10, 7), today=date(2026, 10, 7))) == []
