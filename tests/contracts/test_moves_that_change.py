"""Moves as they go in life: gas stays behind, a date shifts, the new home is not empty yet."""

import pytest

from apps.contracts.models import Contract, Move
from kestrel.events.sagas.tasks import wake_sagas
from kestrel.mail.models import Mail
from tests.support.audit import assert_clean_audit
from tests.support.billing import add_supplier, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import (
    EAN,
    NEW_EAN,
    add_household,
    add_new_address,
    address,
    announce_move,
    ean_of,
    move_form,
)
from tests.support.forms import OpenForm
from tests.support.portal import logged_in, text_of

NEW_HOME = {"postcode": "1011 AB", "number": "3"}


@pytest.fixture(autouse=True)
def household(api):
    add_supplier(api)
    add_household(api, customer={"language": "en"}, from_="2026-09-01")
    add_new_address(api)
    send_days(api, "2026-09-01", "2026-10-01")


@pytest.fixture
def gas(api):
    add_household(
        api, 2, customer={"id": "C-1"}, connection={"commodity": "gas"}, from_="2026-09-01"
    )
    send_days(api, "2026-09-01", "2026-10-01", ean=ean_of(2), unit="m3")


def go_on(clock, day):
    clock.set(f"{day}T09:00:00+01:00")
    wake_sagas()
    drain()


def mail(kind):
    return Mail.objects.get(key__startswith=f"{kind}:").body


def announce(customer, day, **typed):
    return OpenForm(customer, "/moves/").send(**NEW_HOME, move_out_on=day, move_in_on=day, **typed)


def test_gas_ends_with_a_move_to_a_home_without_it(api, gas):
    announce(logged_in(), "2026-10-01")
    drain()

    assert [each["kind"] for each in invoices(api, "CT-2")] == ["final"]
    for kind in ("move-planned", "move"):
        assert "gas contract does not move along, and ends on 1 October 2026" in mail(kind)
    assert api.get("/moves").json()["items"][0]["ends"] == ["CT-2"]
    assert_clean_audit()


def test_gas_that_the_customer_keeps_goes_on_and_every_message_says_so(api, gas):
    customer = logged_in()
    page = announce(customer, "2026-10-01", end_the_rest=None).url
    drain()

    assert Contract.objects.get(pk="CT-2").ends_on is None
    assert "goes on at the old address" in text_of(customer.get(page))
    assert "you keep paying" in mail("move-planned")
    assert "you keep paying" in mail("move")
    assert "Supply at" not in mail("move")


def test_gas_that_was_kept_can_be_ended_while_the_move_waits(api, gas):
    customer = logged_in()
    page = announce(customer, "2026-11-01", end_the_rest=None).url

    OpenForm(customer, f"{page}end-the-rest/").send()

    assert "ends on 1 November 2026" in text_of(customer.get(page))


def test_gas_goes_on_when_the_move_that_ended_it_fails(api, gas):
    api.patch(f"/connections/{NEW_EAN}", {"status": "not_connected"}, expect=200)
    announce_move(api, ends=["CT-2"])
    drain()

    assert [each["kind"] for each in invoices(api, "CT-2")] == ["final", "credit_note"]
    assert Contract.objects.get(pk="CT-2").ends_on is None


def test_after_moving_out_the_day_of_moving_in_can_still_change(api, clock):
    move = announce_move(api, moveInOn="2026-11-15")
    drain()
    api.patch(f"/moves/{move['id']}", {"moveOutOn": "2026-10-02"}, expect=409)

    form = OpenForm(logged_in(), f"/moves/{move['id']}/change/")
    assert form.send(move_in_on="2026-11-01").status_code == 302
    go_on(clock, "2026-11-01")

    assert str(Contract.of_any_status.get(connection=NEW_EAN).starts_on) == "2026-11-01"
    assert api.get(f"/moves/{move['id']}").json()["status"] == "completed"
    assert Mail.objects.filter(key__startswith="move-planned:").count() == 2
    api.patch(f"/moves/{move['id']}", {"moveInOn": "2026-11-02"}, expect=409)


@pytest.fixture
def newcomer(api):
    """C-1 leaves on 1 November, and C-3 has reserved their home from that day."""
    add_household(api, 3, connection={"address": address("Dorpsstraat", "1")}, from_="2026-09-01")
    send_days(api, "2026-09-01", "2026-10-01", ean=ean_of(3))
    leaving = announce_move(api, moveOutOn="2026-11-01", moveInOn="2026-11-01")
    api.post("/moves", move_form(contract="CT-3", newEan=EAN, moveInOn="2026-10-31"), expect=409)
    return leaving["id"], announce_move(api, contract="CT-3", newEan=EAN, moveInOn="2026-11-01")[
        "id"
    ]


def test_an_address_can_be_reserved_from_the_day_that_its_occupant_moves_out(api, clock, newcomer):
    drain()
    go_on(clock, "2026-11-01")
    go_on(clock, "2026-11-02")

    occupants = Contract.objects.filter(connection=EAN).order_by("starts_on")
    assert [(each.customer_id, str(each.starts_on)) for each in occupants] == [
        ("C-1", "2026-09-01"),
        ("C-3", "2026-11-01"),
    ]


def test_an_occupant_who_stays_after_all_keeps_their_supply_and_staff_see_it(api, clock, newcomer):
    leaving, coming = newcomer
    api.post(f"/moves/{leaving}/cancel", expect=200)

    assert Move.objects.get(pk=coming).needs_attention
    assert "no longer leaves" in api.get(f"/moves/{coming}").json()["warnings"][0]
    drain()
    go_on(clock, "2026-11-01")
    go_on(clock, "2026-11-09")
    assert api.get(f"/moves/{coming}").json()["status"] == "canceled"
    assert Contract.objects.get(connection=EAN).ends_on is None
