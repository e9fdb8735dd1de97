import pytest

from tests.support.contracts import add_contract, add_household, add_product


def end(api, on, *, expect=200):
    return api.post("/contracts/CT-1/end", {"on": on, "reason": "Switch"}, expect=expect).json()


def reopen(api, *, expect=200):
    body = {"on": "2026-10-06", "reason": "Reversed"}
    return api.post("/contracts/CT-1/reopen", body, expect=expect).json()


def test_the_same_notice_twice_is_one_ending(api):
    add_household(api)

    ended = end(api, "2026-11-01")

    assert (ended["to"], ended["ending"]["cause"]) == ("2026-11-01", "notice")
    assert end(api, "2026-11-01") == ended


def test_an_ending_cannot_lie_before_the_start_or_after_the_end(api):
    add_household(api, to="2027-01-01")

    assert end(api, "2026-01-01", expect=422)["code"] == "ends_before_start"
    assert end(api, "2027-02-01", expect=409)["code"] == "already_ended"


def test_reopening_restores_the_end_that_was_agreed(api):
    add_household(api, to="2027-01-01")
    end(api, "2026-11-01")

    assert reopen(api)["to"] == "2027-01-01"
    assert reopen(api)["to"] is None
    assert reopen(api, expect=409)["code"] == "cannot_reopen"


def test_a_contract_reopens_only_up_to_the_next_occupant(api):
    add_household(api)
    end(api, "2026-11-01")
    add_contract(api, id="CT-2", from_="2026-12-01")

    assert reopen(api)["to"] == "2026-12-01"
    assert reopen(api, expect=409)["code"] == "connection_taken"


def test_cooling_off_before_the_start_frees_the_connection(api):
    add_household(api, from_="2026-11-01")

    assert api.post("/contracts/CT-1/cancel", expect=200).json()["status"] == "canceled"

    api.get("/contracts/CT-1", expect=404)
    add_contract(api, id="CT-2", from_="2026-11-01")


def test_cooling_off_after_the_start_ends_the_contract_today(api):
    add_household(api, from_="2026-09-22")

    contract = api.post("/contracts/CT-1/cancel", expect=200).json()

    assert (contract["to"], contract["ending"]["cause"]) == ("2026-10-06", "cooling_off")


def test_cooling_off_from_a_change_of_product_keeps_the_old_product(api):
    add_household(api)
    add_product(api, pricing="dual")
    body = {"product": "dual", "from": "2026-11-01"}
    successor = api.post("/contracts/CT-1/change-product", body, expect=201).json()

    api.post(f"/contracts/{successor['id']}/cancel", expect=200)

    assert [(c["id"], c["to"]) for c in api.get("/contracts").json()["items"]] == [("CT-1", None)]


@pytest.mark.parametrize(
    ("kind", "start"), [("household", "2026-09-21"), ("business", "2026-10-05")]
)
def test_cooling_off_is_for_households_and_for_fourteen_days(api, kind, start):
    add_household(api, customer={"kind": kind}, from_=start)

    assert api.post("/contracts/CT-1/cancel", expect=409).json()["code"] == "not_cooling_off"
