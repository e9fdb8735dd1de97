"""Notices and moves wait for the market, where there is a gateway to it."""

from datetime import date, timedelta

import pytest
from django.utils import timezone

from apps.billing.leaving.tasks import invoice_held_endings
from apps.switching import operations, queries, tasks
from tests.support.billing import bill, invoices, send_days
from tests.support.contracts import EAN, NEW_EAN, add_new_address, add_product, announce_move
from tests.support.switching import (
    asked,
    confirm,
    confirm_all,
    mails,
    open_requests,
    reject,
    settle,
    tell,
)

pytestmark = pytest.mark.usefixtures("household", "connected")


@pytest.fixture(autouse=True)
def clean_audit(api, clock):
    yield
    settle()
    clock.advance(timedelta(hours=2))
    assert list(queries.audit()) == []


def end(api, on="2026-11-01", **more):
    api.post("/contracts/CT-1/end", {"on": on} | more, expect=200)


def ends_on(api, contract="CT-1"):
    settle()
    return api.get(f"/contracts/{contract}", expect=200).json()["to"]


def kinds(api):
    settle()
    return [each["kind"] for each in invoices(api)]


def move_now(api, move):
    settle()
    return api.get(f"/moves/{move['id']}").json()


def test_without_a_gateway_nobody_is_asked(api, settings):
    settings.KESTREL_MARKET_GATEWAY = ""
    send_days(api, "2026-09-01", "2026-10-01")
    end(api, "2026-10-01")

    assert kinds(api) == ["final"]
    assert api.get("/market-requests").json()["items"] == []


def test_the_final_invoice_waits_for_the_market(api):
    send_days(api, "2026-09-01", "2026-10-01")
    end(api, "2026-10-01")
    assert asked(api) == [("end_of_supply", EAN, "2026-10-01")]
    bill(api, "2026-10-06")
    invoice_held_endings()
    assert "final" not in kinds(api)

    confirm_all(api)
    invoice_held_endings()

    assert kinds(api).count("final") == 1


@pytest.mark.parametrize("agreed", ["2026-10-25", "2026-11-10"])
def test_a_notice_follows_the_markets_date(api, agreed):
    operations.give_notice("CT-1", on=date(2026, 11, 1), now=timezone.now())
    [request] = open_requests(api)

    confirm(api, request, on=agreed)

    assert (ends_on(api), asked(api)) == (agreed, [])
    assert (len(mails("notice_received")), len(mails("notice_moved"))) == (1, 1)
    tell(api, "loss", agreed, dossier=f"D-{request['id']}")
    assert (ends_on(api), asked(api)) == (agreed, [])


@pytest.mark.parametrize("is_answered", [True, False])
def test_supply_goes_on_when_the_market_says_no_or_nothing(api, clock, is_answered):
    end(api)
    [request] = open_requests(api)
    if is_answered:
        reject(api, request)
    else:
        clock.set("2026-11-01T00:01:00+01:00")
        tasks.expire_market_requests()

    assert (ends_on(api), asked(api)) == (None, [])
    assert len(mails("notice_refused")) == queries.requests_needing_attention().count() == 1


def test_reopening_takes_a_confirmed_end_back(api):
    end(api)
    confirm_all(api)
    api.post("/contracts/CT-1/reopen", {}, expect=200)

    assert asked(api) == [("switch", EAN, "2026-11-01")]


def test_a_waiver_or_another_product_asks_nothing_new(api):
    add_product(api, pricing="dual")
    end(api, "2026-12-01")
    [request] = open_requests(api)
    end(api, "2026-12-01", waiveExitFee=True)
    change = {"product": "dual", "from": "2026-11-01"}
    successor = api.post("/contracts/CT-1/change-product", change, expect=201).json()["id"]
    assert open_requests(api) == [request]

    confirm(api, request, on="2026-12-02")

    assert (ends_on(api, successor), asked(api)) == ("2026-12-02", [])


def test_a_confirmed_end_holds_when_an_earlier_one_is_rejected(api):
    end(api, "2026-12-01")
    confirm_all(api)
    end(api, "2026-11-01")

    [earlier] = open_requests(api)
    reject(api, earlier)

    assert (ends_on(api), asked(api)) == ("2026-12-01", [])


@pytest.mark.parametrize("lost_on", ["2026-10-20", "2026-11-01", "2026-11-10"])
def test_a_loss_overtakes_the_answer_to_a_notice(api, lost_on):
    end(api)
    settle()

    tell(api, "loss", lost_on)

    assert (ends_on(api), asked(api)) == (lost_on, [])


def test_a_move_waits_for_both_answers_and_takes_the_markets_date(api):
    send_days(api, "2026-09-01", "2026-10-06")
    add_new_address(api)
    move = announce_move(api)
    assert asked(api) == [("move_out", EAN, "2026-10-01"), ("move_in", NEW_EAN, "2026-10-01")]
    moving_out, moving_in = open_requests(api)
    confirm(api, moving_in, on="2026-09-28")
    assert (move_now(api, move)["status"], ends_on(api)) == ("running", None)

    tell(api, "loss", "2026-10-01")  # before the dossier number
    confirm(api, moving_out)

    done = move_now(api, move)
    assert (done["status"], done["moveInOn"], asked(api)) == ("completed", "2026-09-28", [])
    assert (ends_on(api), kinds(api)) == ("2026-10-01", ["final"])


def test_a_rejected_move_in_cancels_the_move_and_takes_the_move_out_back(api):
    add_new_address(api)
    move = announce_move(api)
    moving_out, moving_in = open_requests(api)
    confirm(api, moving_out)
    reject(api, moving_in)

    assert (move_now(api, move)["status"], ends_on(api)) == ("canceled", None)
    assert asked(api) == [("move_in", EAN, "2026-10-01")]
    assert "could not complete your move" in mails("move:")[0].body


def test_changing_or_canceling_a_confirmed_move_tells_the_market(api):
    add_new_address(api)
    move = announce_move(api, moveOutOn="2026-12-01", moveInOn="2026-12-01")
    confirm_all(api)

    api.patch(f"/moves/{move['id']}", {"moveInOn": "2026-12-05"}, expect=200)
    assert asked(api) == [
        ("end_of_supply", NEW_EAN, "2026-12-01"),
        ("move_in", NEW_EAN, "2026-12-05"),
    ]
    confirm(api, open_requests(api)[0])
    api.post(f"/moves/{move['id']}/cancel", {}, expect=200)

    assert asked(api) == [("move_in", EAN, "2026-12-01")]


def test_a_move_from_before_the_gateway_finishes_without_asking(api, settings, clock):
    settings.KESTREL_MARKET_GATEWAY = ""
    add_new_address(api)
    move = announce_move(api, moveOutOn="2026-10-07", moveInOn="2026-10-07")
    settings.KESTREL_MARKET_GATEWAY = "desk"
    clock.set("2026-10-07T12:00:00+02:00")
    send_days(api, "2026-09-01", "2026-10-07")

    assert (move_now(api, move)["status"], asked(api)) == ("completed", [])


def test_a_late_answer_to_a_notice_does_not_win_back_who_has_left_earlier(api):
    end(api, "2026-12-01")
    [request] = open_requests(api)
    tell(api, "loss", "2026-11-10")

    confirm(api, request)

    assert (ends_on(api), asked(api)) == ("2026-11-10", [])


def test_a_notice_stands_again_when_an_earlier_loss_is_withdrawn(api):
    end(api, "2026-12-01")
    settle()
    tell(api, "loss", "2026-11-10")

    tell(api, "loss_withdrawn")

    assert (ends_on(api), asked(api)) == ("2026-12-01", [("end_of_supply", EAN, "2026-12-01")])
