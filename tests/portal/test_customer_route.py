from tests.support.bus import drain
from tests.support.contracts import (
    add_contract,
    add_customer,
    add_household,
    ean_of,
)
from tests.support.metering import upload, upload_flat


def up_to(api, customer="C-1"):
    drain()
    return api.get(f"/customers/{customer}", expect=200).json()["usageUpTo"]


def test_a_customers_usage_reaches_as_far_as_their_slowest_connection(api):
    add_household(api)
    add_household(api, 2, customer={"id": "C-1"}, connection={"commodity": "gas"})

    upload(api, "2026-10-06T02:15:00+02:00", 0.42)
    assert up_to(api) is None

    upload(api, "2026-10-05T23:00:00+02:00", m3=0.1, ean=ean_of(2))
    assert up_to(api) == "2026-10-05T23:15:00+02:00"


def test_it_stays_within_each_occupants_own_days(api):
    add_household(api, to="2026-10-03")
    add_customer(api, id="C-2")
    add_contract(api, id="CT-2", customer="C-2", from_="2026-10-03")

    upload_flat(api, "2026-10-02", "2026-10-03", 0.1)
    assert up_to(api, "C-2") is None

    upload_flat(api, "2026-10-03", "2026-10-05", 0.1)
    assert up_to(api, "C-1") == "2026-10-03T00:00:00+02:00"
    assert up_to(api, "C-2") == "2026-10-05T00:00:00+02:00"


def test_a_former_address_does_not_hold_it_back(api):
    add_household(api, to="2026-06-01")
    add_household(api, 2, customer={"id": "C-1"}, from_="2026-06-01")
    upload(api, "2026-05-01", 0.1)
    upload(api, "2026-10-06", 0.1, ean=ean_of(2))

    assert up_to(api) == "2026-10-06T00:15:00+02:00"


def test_a_new_contract_on_the_same_connection_carries_it_on(api):
    add_household(api, to="2026-10-06")
    add_contract(api, id="CT-2", from_="2026-10-06")
    upload(api, "2026-10-05", 0.1)

    assert up_to(api) == "2026-10-05T00:15:00+02:00"


def test_a_change_keeps_what_it_leaves_out(api):
    before = add_customer(api)

    changed = api.patch("/customers/C-1", {"name": "B. Example"}, expect=200).json()

    assert changed == before | {"name": "B. Example", "usageUpTo": None}
    assert api.get("/customers/C-1").json() == changed
    api.patch("/customers/C-1", {"email": "nonsense"}, expect=422)
    api.get("/customers/C-2", expect=404)
