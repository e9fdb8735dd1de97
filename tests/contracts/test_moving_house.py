"""The move-house saga from end to end, with the real metering and billing."""

import os
import signal
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connections
from lxml import html

from apps.billing.models import BilledDays
from apps.billing.queries import audit
from apps.contracts import queries
from apps.metering.leaving.models import FinalReading
from kestrel.events.sagas.tasks import wake_sagas
from kestrel.events.subscribing import SUBSCRIBERS
from kestrel.mail.models import Mail
from tests.support.billing import add_supplier, amounts, bill, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import (
    NEW_EAN,
    add_contract,
    add_customer,
    add_household,
    add_new_address,
    address,
    announce_move,
    ean_of,
)

DAY = timedelta(days=1)


@pytest.fixture(autouse=True)
def household(api):
    add_supplier(api)
    add_household(api, customer={"language": "en"}, from_="2026-09-01", invoicing="monthly")


@pytest.fixture
def readings(api, household):
    send_days(api, "2026-09-01", "2026-10-06")


def go_on(api, move, *, without=None):
    """Does all that is due, leaving out one subscriber, and returns the move as it is then."""
    wake_sagas()
    drain(*(name for name in SUBSCRIBERS if name != without))
    return api.get(f"/moves/{move['id']}", expect=200).json()


def kinds(api, contract="CT-1"):
    return [invoice["kind"] for invoice in invoices(api, contract)]


def outcome_mails(customer="C-1"):
    return list(Mail.objects.filter(key__startswith="move:", customer_id=customer))


def test_a_move_to_a_connected_address_completes(api, readings):
    add_new_address(api)
    api.patch("/contracts/CT-1", {"fixedUntil": "2027-09-01", "instalment": "80"}, expect=200)

    move = go_on(api, announce_move(api, moveInOn="2026-09-20"))

    old, new = (api.get(f"/contracts/{pk}").json() for pk in ("CT-1", move["newContract"]))
    assert (move["status"], move["reason"], old["to"]) == ("completed", None, "2026-10-01")
    assert (new["ean"], new["from"], new["to"]) == (NEW_EAN, "2026-09-20", None)
    assert all(new[key] == old[key] for key in ("product", "invoicing", "instalment", "fixedUntil"))
    assert kinds(api) == ["final"]
    assert [mail.subject for mail in outcome_mails()] == [
        "Your move to Molenweg 3, 1011 AB Amsterdam is complete"
    ]


@pytest.mark.parametrize(
    ("postal", "status", "street"),
    [
        (address() | {"postcode": "1011ab"}, "connected", "Molenweg"),
        (address(), "not_connected", "Kerkstraat"),
        (address("Postbus", "100"), "connected", "Postbus"),
    ],
)
def test_a_postal_address_at_the_old_home_moves_along(api, readings, postal, status, street):
    add_new_address(api, status=status)
    api.patch("/customers/C-1", {"address": postal}, expect=200)

    go_on(api, announce_move(api))

    assert api.get("/customers/C-1").json()["address"]["street"] == street


def test_a_move_to_an_address_that_is_not_connected_is_undone(api, readings):
    add_new_address(api, status="not_connected")

    move = go_on(api, announce_move(api))

    assert move["status"] == "canceled"
    assert move["newEan"] in move["reason"]
    assert "not connected" in move["reason"]
    steps = [step["status"] for step in move["steps"]]
    assert steps == ["compensated", "completed", "compensated", "failed"]
    assert [(c["id"], c["to"]) for c in api.get("/contracts").json()["items"]] == [("CT-1", None)]
    final, credit_note = invoices(api)
    assert (final["kind"], credit_note["kind"]) == ("final", "credit_note")
    assert Decimal(final["total"]) == -Decimal(credit_note["total"]) > 0
    assert FinalReading.objects.get().recorded_at
    [mail] = outcome_mails()
    assert "not connected to the grid" in mail.body

    assert (bill(api, "2026-10-06")["issued"], bill(api, "2026-10-06")["issued"]) == (1, 0)
    settlement = invoices(api)[2]
    assert (settlement["kind"], settlement["total"]) == ("settlement", final["total"])
    assert [(days.ends_on - days.starts_on).days for days in BilledDays.objects.all()] == [30]
    assert list(audit()) == []


@pytest.mark.parametrize(("status", "days"), [("connected", 15), ("not_connected", 30)])
def test_a_move_from_before_the_last_billed_day_charges_each_day_once(api, readings, status, days):
    add_new_address(api, status=status)
    bill(api, "2026-10-01")

    go_on(api, announce_move(api, moveOutOn="2026-09-16"))
    bill(api, "2026-10-06")

    assert sum(Decimal(amounts(each).get("grid_fee", 0)) for each in invoices(api)) == days
    assert sum((each.ends_on - each.starts_on).days for each in BilledDays.objects.all()) == days
    assert list(audit()) == []


def test_the_admin_shows_a_move_as_a_timeline(api, staff, readings):
    add_new_address(api, status="not_connected")
    move = go_on(api, announce_move(api))

    page = html.fromstring(staff.get(f"/admin/contracts/move/{move['id']}/change/").text)

    assert page.xpath("//ol[@class='saga-timeline']/li/b/text()") == [
        "Announced",
        "End old contract",
        "Record final reading",
        "Issue final invoice",
        "Start new contract",
        "Credit final invoice",
        "Reopen old contract",
        "Canceled",
    ]


def test_an_address_that_is_connected_by_the_day_of_moving_in_will_do(api, clock, readings):
    add_new_address(api, status="not_connected")
    move = announce_move(api, moveOutOn="2026-10-07", moveInOn="2026-10-09")

    clock.advance(DAY)
    send_days(api, "2026-10-06", "2026-10-07")
    assert (go_on(api, move)["status"], kinds(api), outcome_mails()) == (
        "running",
        ["settlement", "final"],
        [],
    )
    api.patch(f"/connections/{NEW_EAN}", {"status": "connected"}, expect=200)
    clock.advance(2 * DAY)

    assert go_on(api, move)["status"] == "completed"


@pytest.mark.parametrize(
    ("gas_status", "status", "issued"),
    [
        ("connected", "completed", ["final"]),
        ("not_connected", "canceled", ["final", "credit_note"]),
    ],
)
def test_electricity_and_gas_move_together_or_not_at_all(api, readings, gas_status, status, issued):
    gas = {"commodity": "gas"}
    add_household(api, 2, customer={"id": "C-1"}, connection=gas, from_="2026-09-01")
    send_days(api, "2026-09-01", "2026-10-01", "0.01", ean=ean_of(2), unit="m3")
    add_new_address(api)
    add_new_address(api, ean=ean_of(7), status=gas_status, **gas)

    move = go_on(api, announce_move(api, also=[{"contract": "CT-2", "newEan": ean_of(7)}]))

    assert (move["status"], kinds(api), kinds(api, "CT-2")) == (status, issued, issued)
    assert len(api.get("/contracts").json()["items"]) == (4 if status == "completed" else 2)
    assert len(outcome_mails()) == 1


def test_missing_readings_are_awaited_and_then_estimated(api, clock):
    add_new_address(api)
    send_days(api, "2026-09-01", "2026-09-30")

    move = go_on(api, announce_move(api))
    assert "96 quarters of an hour" in move["steps"][1]["detail"]
    assert bill(api, "2026-10-06")["issued"] == 0

    clock.set("2026-10-11T01:00:00+02:00")
    assert go_on(api, move)["status"] == "completed"
    assert FinalReading.objects.get().estimated_intervals == 96
    assert float(amounts(invoices(api)[0])["supply"]) == pytest.approx(30 * 9.6 * 0.25, abs=0.25)


def test_a_held_final_invoice_makes_the_move_wait_with_the_reason(api, clock, readings):
    add_new_address(api)
    fees = api.get(f"/connections/{ean_of(1)}").json()["gridFees"]
    api.patch(f"/connections/{ean_of(1)}", {"gridFees": None}, expect=200)

    move = go_on(api, announce_move(api))
    assert "grid fee" in move["steps"][2]["detail"]

    api.patch(f"/connections/{ean_of(1)}", {"gridFees": fees}, expect=200)
    clock.advance(timedelta(minutes=1))
    assert go_on(api, move)["status"] == "completed"


def test_where_the_old_address_is_let_again_staff_are_told(api, staff, readings):
    add_new_address(api, status="not_connected")
    move = go_on(api, announce_move(api), without="command.start_new_contract")
    add_customer(api, id="C-2")
    add_contract(api, id="CT-2", customer="C-2", from_="2026-10-04")

    assert go_on(api, move)["status"] == "canceled"

    assert api.get("/contracts/CT-1").json()["to"] == "2026-10-04"
    assert "only up to 4 October 2026" in queries.moves_needing_attention().get().note_for_staff
    assert (invoices(api)[-1]["kind"], invoices(api)[-1]["to"]) == ("final", "2026-10-04")
    assert list(audit()) == []
    staff.post(f"/admin/contracts/move/{move['id']}/do/mark_seen/", {"_confirmed": "1"})
    assert not queries.moves_needing_attention()


@pytest.mark.parametrize(
    "slow",
    ["end_old_contract", "record_final_reading", "issue_final_invoice", "start_new_contract"],
)
def test_a_step_that_comes_after_its_time_out_leaves_no_trace(api, clock, readings, slow):
    add_new_address(api)
    move = go_on(api, announce_move(api), without=f"command.{slow}")
    clock.advance(timedelta(weeks=6, minutes=1))
    assert "timed out" in go_on(api, move, without=f"command.{slow}")["reason"]

    assert go_on(api, move)["status"] == "canceled"

    assert [(c["id"], c["to"]) for c in api.get("/contracts").json()["items"]] == [("CT-1", None)]
    assert kinds(api) == (["final", "credit_note"] if slow == "start_new_contract" else [])
    assert len(outcome_mails()) == 1


def test_a_new_contract_whose_reply_was_never_heard_is_called_off(api, clock, readings):
    add_new_address(api)
    move = go_on(api, announce_move(api), without="command.start_new_contract")
    drain("command.start_new_contract")
    assert len(api.get("/contracts").json()["items"]) == 2
    clock.advance(8 * DAY)

    assert go_on(api, move)["status"] == "canceled"
    assert [(c["id"], c["to"]) for c in api.get("/contracts").json()["items"]] == [("CT-1", None)]


def work_until_killed(log):
    """A worker in a process of its own, killed at the first point that the log does not name yet.

    The points are before each command and reply, and after it but before its commit. The one
    before a reply is also the one after its command's commit.
    """

    def point(name):
        if name not in log.read_text().splitlines():
            log.write_text(f"{log.read_text()}{name}\n")
            os.kill(os.getpid(), signal.SIGKILL)

    def mortal(handle):
        def wrapped(envelopes):
            name = f"{envelopes[0].type} {envelopes[0].number}"
            point(f"before {name}")
            handle(envelopes)
            point(f"after {name}")

        return wrapped

    connections.close_all()
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    status = 1
    try:
        for name, each in SUBSCRIBERS.items():
            if name.startswith(("command.", "sagas.")):
                SUBSCRIBERS[name] = replace(each, handle=mortal(each.handle))
        drain()
        status = 0
    finally:
        os._exit(status)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize(("status", "commands"), [("connected", 4), ("not_connected", 6)])
@pytest.mark.system
def test_killing_the_worker_around_every_step_changes_nothing(api, tmp_path, status, commands):
    add_household(api, 2, from_="2026-09-01", invoicing="monthly")

    def start(number):
        send_days(api, "2026-09-01", "2026-10-01", ean=ean_of(number))
        add_new_address(api, ean=ean_of(100 + number), status=status)
        return announce_move(api, contract=f"CT-{number}", newEan=ean_of(100 + number))

    def state(number, move):
        move = api.get(f"/moves/{move['id']}").json()
        contracts = queries.contracts_of(f"C-{number}")
        return (
            [move["status"], *(step["status"] for step in move["steps"])],
            [(each.starts_on, each.ends_on, each.endings.count()) for each in contracts],
            [(each["kind"], each["total"]) for each in invoices(api, f"CT-{number}")],
            FinalReading.objects.filter(ending__contract=f"CT-{number}").count(),
            len(outcome_mails(f"C-{number}")),
        )

    undisturbed = go_on(api, start(1))
    disturbed, log = start(2), tmp_path / "kills"
    log.touch()

    while (exit_code := work_until_killed(log)) != 0 or len(
        log.read_text().splitlines()
    ) < 4 * commands:
        assert exit_code == -signal.SIGKILL

    assert state(2, disturbed) == state(1, undisturbed)
    assert list(audit()) == []
