import pytest

from kestrel.mail.models import Mail
from tests.support.bus import drain
from tests.support.contracts import (
    NEW_EAN,
    add_connection,
    add_household,
    add_new_address,
    announce_move,
    contract_form,
    ean_of,
    move_form,
)
from tests.support.database import at_once

LATER = {"moveOutOn": "2026-11-01", "moveInOn": "2026-11-01"}


@pytest.fixture(autouse=True)
def household(api):
    add_household(api, customer={"language": "en"})
    add_new_address(api)


def sign_at_new_address(api, start, **options):
    return api.post("/contracts", contract_form(id="CT-9", ean=NEW_EAN, from_=start, **options))


def test_a_move_waits_for_its_date_and_holds_the_new_address_meanwhile(api):
    move = announce_move(api, **LATER)
    drain()

    assert api.get(f"/moves/{move['id']}").json() == move
    assert (move["status"], move["warnings"], move["newContract"]) == ("running", [], None)
    assert [step["status"] for step in move["steps"]] == ["pending"] * 4
    assert [(c["id"], c["to"]) for c in api.get("/contracts").json()["items"]] == [("CT-1", None)]
    assert sign_at_new_address(api, "2026-12-01").json()["code"] == "connection_taken"
    assert sign_at_new_address(api, "2026-10-01", to="2026-11-01").status_code == 201


def test_an_address_that_is_taken_is_refused_at_once(api):
    sign_at_new_address(api, "2027-01-01")

    assert "Molenweg 3" in api.post("/moves", move_form(**LATER), expect=409).json()["detail"]
    assert api.get("/moves").json()["items"] == []


def test_an_address_that_is_not_connected_only_gets_a_warning(api):
    api.patch(f"/connections/{NEW_EAN}", {"status": "not_connected"}, expect=200)

    [warning] = announce_move(api, **LATER)["warnings"]

    assert "not connected" in warning


def test_gas_that_stays_behind_gets_a_warning(api):
    add_household(api, 2, customer={"id": "C-1"}, connection={"commodity": "gas"})

    [warning] = announce_move(api, **LATER)["warnings"]

    assert "CT-2 stays behind" in warning


def test_a_changed_move_releases_the_address_that_it_no_longer_needs(api):
    add_connection(api, ean=ean_of(7))
    move = announce_move(api, **LATER)

    change = {"newEan": ean_of(7), "moveInOn": "2026-10-20"}
    changed = api.patch(f"/moves/{move['id']}", change, expect=200).json()

    assert changed == move | change
    assert sign_at_new_address(api, "2026-11-01").status_code == 201


def test_a_change_that_is_refused_leaves_the_move_as_it_was(api):
    move = announce_move(api, **LATER)

    api.patch(f"/moves/{move['id']}", {"newEan": ean_of(404)}, expect=422)

    assert api.get(f"/moves/{move['id']}").json() == move
    assert sign_at_new_address(api, "2026-11-01").status_code == 409


def test_a_canceled_move_releases_the_address_and_can_be_announced_again(api):
    move = announce_move(api, **LATER)

    canceled = api.post(f"/moves/{move['id']}/cancel", expect=200).json()

    assert canceled["status"] == "canceled"
    assert "called off" in Mail.objects.get(key__startswith="move:").body
    assert announce_move(api, **LATER)["status"] == "running"


def test_a_move_that_has_begun_can_no_longer_be_changed_or_canceled(api):
    move = announce_move(api)

    api.patch(f"/moves/{move['id']}", LATER, expect=409)
    api.post(f"/moves/{move['id']}/cancel", expect=409)


def test_two_moves_of_one_contract_at_once_give_one_move(api):
    add_connection(api, ean=ean_of(7))

    def to(ean):
        return lambda: api.post("/moves", move_form(newEan=ean)).status_code

    assert sorted(at_once(to(NEW_EAN), to(ean_of(7)))) == [202, 409]
    assert len(api.get("/moves").json()["items"]) == 1


def test_a_contract_that_is_moving_cannot_be_ended_otherwise(api):
    announce_move(api, **LATER)

    answer = api.post("/contracts/CT-1/end", {"on": "2026-10-20"}, expect=409)

    assert answer.json()["code"] == "move_under_way"


@pytest.mark.parametrize(
    ("overrides", "named"),
    [
        ({"contract": "CT-404"}, "no contract CT-404"),
        ({"newEan": ean_of(404)}, "no connection"),
        ({"newEan": ean_of(1)}, "already"),
        ({"newEan": ean_of(7)}, "for gas"),
        ({"moveOutOn": "2026-01-01"}, "starts on 2026-01-01"),
        ({"moveInOn": "2016-10-01"}, "after moving in"),
        ({"also": [{"contract": "CT-1", "newEan": ean_of(7)}]}, "twice"),
        ({"also": [{"contract": "CT-2", "newEan": ean_of(7)}]}, "another customer"),
    ],
)
def test_a_move_that_makes_no_sense_is_refused_with_its_cause(api, overrides, named):
    add_household(api, 2, connection={"commodity": "gas"})
    add_connection(api, ean=ean_of(7), commodity="gas")

    assert named in api.post("/moves", move_form(**overrides), expect=422).json()["detail"]
    assert api.get("/moves").json()["items"] == []


def test_an_unknown_move_is_not_found(api):
    api.get("/moves/nonsense", expect=404)
