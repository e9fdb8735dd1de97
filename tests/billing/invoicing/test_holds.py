import pytest

from apps.billing.cycle.drafter import Drafter
from apps.billing.models import Supplier
from apps.billing.operations import bookings
from kestrel.events.operations import drain
from tests.support.billing import add_supplier, bill, costs, invoices, send_days
from tests.support.contracts import add_household, ean_of

LAST_DAY = {"invoicing": "monthly", "from_": "2026-06-30"}


def send(api, each="0.1", **options):
    send_days(api, "2026-06-30", "2026-07-01", each, **options)


@pytest.mark.parametrize(
    ("household", "uploads", "code"),
    [
        ({}, [], "missing_readings"),
        ({}, [{}, {"each": ["0.1"] * 95, "direction": "export"}], "missing_readings"),
        ({}, [{"each": ["99"] + ["0.1"] * 95}], "readings_under_review"),
        ({}, [{}, {"each": "0.2", "direction": "export"}], "no_feed_in_price"),
        ({"connection": {"gridFees": ...}}, [{}], "no_grid_fee"),
        ({"connection": {"capacity": ...}}, [{"each": "300"}], "above_last_band"),
        ({"product": {"pricing": "dynamic"}}, [{}], "missing_market_prices"),
        (
            {"product": {"pricing": "dynamic"}},
            [{"each": ["1"] * 12, "resolution": "PT2H"}],
            "coarse_readings",
        ),
    ],
)
def test_a_held_contract_says_why_and_stops_no_other(api, household, uploads, code):
    add_household(api, **LAST_DAY, **household)
    for upload in uploads:
        send(api, **upload)
    add_household(api, 2, **LAST_DAY, connection={"gridFees": []})
    send(api, ean=ean_of(2))

    run = bill(api, "2026-07-01")

    assert [(each["contract"], each["code"]) for each in run["held"]] == [("CT-1", code)]
    assert api.get("/holds").json()["items"] == run["held"]
    assert (len(invoices(api)), len(invoices(api, "CT-2"))) == (0, 1)


def test_the_months_before_a_gap_are_billed_and_those_after_it_wait(api, monthly):
    send_days(api, "2026-06-01", "2026-07-15")
    send_days(api, "2026-07-16", "2026-09-01")

    assert bill(api, "2026-09-01")["issued"] == 1

    send_days(api, "2026-07-15", "2026-07-16")
    run = bill(api, "2026-09-01")
    assert (run["issued"], run["held"]) == (2, [])


def test_without_the_suppliers_details_nothing_is_issued_or_lost(api):
    Supplier.objects.all().delete()
    add_household(api, from_="2026-09-01", instalment="50.00")

    run = bill(api, "2026-10-01")

    assert (run["issued"], run["held"][0]["code"]) == (0, "no_supplier")
    assert "PUT /supplier" in run["notes"][0]
    add_supplier(api)
    assert bill(api, "2026-10-01")["issued"] == 2


def test_a_parked_event_holds_its_contract(api, monkeypatch):
    add_household(api, **LAST_DAY)
    send(api)
    monkeypatch.setattr(bookings, "BOOK", "SELECT 1 / 0")
    assert drain(only=["billing.booking"]).errors

    assert bill(api, "2026-07-01")["held"][0]["code"] == "parked_event"
    assert costs(api, "2026-06-30", "2026-07-01")["caveats"][0]["code"] == "parked_event"


def test_a_fault_in_one_contract_holds_only_that_one(api, monkeypatch):
    for number in (1, 2, 3):
        add_household(api, number, from_="2026-10-01", instalment=number)
    take = Drafter.take
    monkeypatch.setattr(
        Drafter,
        "take",
        lambda self, steps: 1 / int(self.account.instalment - 2) and take(self, steps),
    )

    started = api.post("/bill-runs", {"until": "2026-10-01"}, expect=202).json()
    drain(only=["command.run_billing_batch"])

    run = api.get(f"/bill-runs/{started['id']}").json()
    assert (run["status"], run["issued"]) == ("done", 2)
    assert [(each["contract"], each["code"]) for each in run["held"]] == [("CT-2", "failed")]
