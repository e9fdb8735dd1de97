"""A contract that turns from yearly to monthly invoicing, or back."""

import random
from datetime import date, timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from apps.billing import queries
from apps.contracts.queries import contract
from kestrel.events.sagas import operations as sagas
from tests.support.billing import bill, charged, costs, credit, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import EAN, add_household, add_new_address, announce_move
from tests.support.portal import logged_in, text_of


@pytest.fixture
def yearly(api):
    add_household(api, from_="2026-06-01", instalment="100.00")
    send_days(api, "2026-06-01", "2026-10-06")


def change(api, invoicing, on=None, expect=200, **more):
    body = {"invoicing": invoicing} | ({"invoicingFrom": on} if on else {}) | more
    return api.patch("/contracts/CT-1", body, expect=expect).json()


def issued(api, after=0):
    return [
        (x["kind"], x["from"], x["to"], x["instalmentsDeducted"]) for x in invoices(api)[after:]
    ]


def test_turning_monthly_settles_the_year_so_far_and_deducts_each_instalment_with_its_days(
    api, yearly
):
    bill(api, "2026-09-01")

    assert change(api, "monthly", "2026-09-01")["invoicingFrom"] == "2026-09-01"
    bill(api, "2026-10-06")

    assert issued(api, 4) == [
        ("settlement", "2026-06-01", "2026-09-01", "300.00"),
        ("settlement", "2026-09-01", "2026-10-01", "100.00"),
    ]
    assert "Settled Every month EAN" in text_of(
        logged_in().get(f"/account/contract/{contract('CT-1').connection_id}/")
    )


def test_turning_yearly_settles_the_last_days_and_starts_the_instalments(api, monthly):
    send_days(api, "2026-06-01", "2026-10-06")
    change(api, "yearly", "2026-08-10", instalment="80.00")

    bill(api, "2026-10-06")

    assert [each[:3] for each in issued(api, 2)] == [
        ("settlement", "2026-08-01", "2026-08-10"),
        ("instalment", "2026-09-01", "2026-10-01"),
        ("instalment", "2026-10-01", "2026-11-01"),
    ]


def test_advice_leaves_out_what_monthly_invoices_will_still_charge(api, monthly):
    send_days(api, "2026-06-01", "2026-10-06")
    today, advice = date(2026, 10, 6), []
    for on in ("2026-11-01", "2027-05-01"):
        change(api, "monthly", "2026-06-01")
        change(api, "yearly", on)
        advice.append(queries.instalment_advice(contract("CT-1"), today=today))

    assert [len(each.to_come) for each in advice] == [7, 1]
    assert advice[1].expected_cost < advice[0].expected_cost / 5


def test_until_it_turns_monthly_the_instalments_are_advised_and_can_be_changed(api, yearly):
    whole = queries.instalment_advice(contract("CT-1"), today=date(2026, 10, 6))
    bill(api, "2026-10-06")
    change(api, "monthly", "2026-12-01")

    advice = queries.instalment_advice(contract("CT-1"), today=date(2026, 10, 6))

    assert (advice.to_come, advice.invoiced) == ([date(2026, 11, 1)], 500)
    assert advice.expected_cost < whole.expected_cost * Decimal("0.6")
    assert queries.instalment_advice(contract("CT-1"), today=date(2026, 12, 1)) is None
    page = text_of(logged_in().get(f"/account/contract/{EAN}/"))
    assert "Every year From 1 December 2026: Every month Instalment €100.00" in page


def test_a_change_holds_from_the_first_of_this_month_and_is_undone_by_changing_back(api, yearly):
    assert change(api, "monthly")["invoicingFrom"] == "2026-10-01"
    assert change(api, "yearly")["invoicingFrom"] == "2026-06-01"

    bill(api, "2026-10-06")

    assert {kind for kind, *_ in issued(api)} == {"instalment"}


def test_a_coming_change_goes_along_to_the_next_product(api, yearly):
    change(api, "monthly", "2027-01-01")
    body = {"product": "single", "from": "2026-11-01", "fixedUntil": "2027-11-01"}

    successor = api.post("/contracts/CT-1/change-product", body, expect=201).json()

    assert (successor["invoicing"], successor["invoicingFrom"]) == ("monthly", "2027-01-01")
    assert "ends on 2026-11-01" in change(api, "yearly", "2026-12-01", expect=409)["detail"]


def test_staff_are_told_what_a_change_issues(api, yearly, staff):
    bill(api, "2026-10-01")
    path = "/admin/contracts/contract/CT-1/do/change_invoicing/"
    assert "The next bill run issues 1 invoice" in staff.get(path).text

    sent = {"invoicing": "monthly", "invoicing_from": "2026-10-01", "instalment": "100"}
    page = staff.post(path, sent | {"_confirmed": "1"}, follow=True)

    assert "CT-1 is invoiced monthly from 1 October 2026." in page.text


@pytest.mark.parametrize("seed", range(3))
def test_whatever_changes_each_day_and_instalment_counts_once(api, clock, seed):
    chance, day = random.Random(seed), date(2026, 3, 17)
    add_household(api, from_=day, instalment="90.00")
    send_days(api, day, "2026-10-01", "0.6")  # Into the second tax band.
    send_days(api, "2026-05-01", "2026-10-01", "0.3", direction="export")
    for turn in range(8):
        day += timedelta(days=chance.randint(10, 24))
        clock.set(f"{day}T12:00:00+02:00")
        on = day + timedelta(days=chance.randint(-30, 15))
        change(api, ["monthly", "yearly"][(turn + seed) % 2], on)
        bill(api, day)
        settled = [x for x in invoices(api) if x["kind"] == "settlement"]
        credited = {x["credits"] for x in invoices(api)}
        if (standing := [x for x in settled if x["number"] not in credited]) and turn % 3 == 1:
            credit(api, chance.choice(standing))
        if turn == 5:
            clock.set("2026-10-07T12:00:00+02:00")
            send_days(api, "2026-04-01", "2026-04-05", "0.9")
    clock.set("2026-10-07T12:00:00+02:00")
    api.post("/contracts/CT-1/end", {"on": "2026-10-01"}, expect=200)
    drain("billing.booking")
    bill(api, "2026-10-07")

    bills = invoices(api)
    whole = api.get("/contracts/CT-1/preview", {"from": "2026-03-17", "to": "2026-10-01"}).json()
    assert sum(Decimal(x["net"]) for x in bills) == Decimal(whole["net"])
    assert sum(Decimal(x["total"]) for x in bills) == charged(bills)
    assert Decimal(costs(api, "2026-03-17", "2026-10-01", "month")["total"]) == charged(bills)
    assert list(queries.audit()) == []
    assert bill(api, "2026-10-07")["issued"] == 0


def test_a_change_reaches_a_next_contract_that_is_signed_and_yet_to_start(api, monthly):
    body = {"product": "single", "from": "2026-12-01", "fixedUntil": "2027-12-01"}
    successor = api.post("/contracts/CT-1/change-product", body, expect=201).json()["id"]

    change(api, "yearly", instalment="80.00")

    assert (contract(successor).invoicing, contract(successor).instalment) == ("yearly", 80)


def test_a_change_after_a_move_was_announced_moves_along(api, yearly, clock):
    add_new_address(api)
    move = announce_move(api, moveOutOn="2026-10-08", moveInOn="2026-10-08")
    drain()
    change(api, "monthly")

    clock.set("2026-10-08T12:00:00+02:00")
    send_days(api, "2026-10-06", "2026-10-08")
    sagas.wake(move["id"], now=timezone.now())
    drain()

    assert contract("CT-1").successors.get().invoicing == "monthly"
