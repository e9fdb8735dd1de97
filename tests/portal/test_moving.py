import pytest

from tests.support.billing import add_supplier
from tests.support.bus import drain
from tests.support.contracts import add_connection, add_household, address, ean_of
from tests.support.metering import upload_flat
from tests.support.portal import logged_in, text_of

NEW = address("Molenweg", "3")
FORM = {
    "leaving": "Kerkstraat 12, 1011 AB Amsterdam",
    "postcode": "1011ab",
    "number": "3",
    "move_out_on": "2026-11-01",
    "move_in_on": "2026-11-01",
}
PAST = {"move_out_on": "2026-10-01", "move_in_on": "2026-10-01"}


@pytest.fixture
def client(api):
    add_supplier(api)
    add_household(api, from_="2026-09-20")
    upload_flat(api, "2026-09-20", "2026-10-02", 0.1)
    return logged_in()


def announce(client, **changes):
    return client.post("/moves/", FORM | changes, follow=True)


def test_a_move_shows_its_progress_until_it_is_completed(api, client):
    add_connection(api, ean=ean_of(9), address=NEW)
    path = announce(client, **PAST).request["PATH_INFO"]
    assert "Your move is under way" in text_of(client.get("/"))

    drain()

    said = text_of(client.get(path))
    assert "Completed" in said
    assert said.count("Done,") == 4
    assert "Molenweg 3" in text_of(client.get("/"))
    assert "Final invoice" in text_of(client.get("/invoices/"))


def test_a_move_to_an_address_that_is_not_connected_is_warned_of_and_reversed(api, client):
    add_connection(api, ean=ean_of(9), address=NEW, status="not_connected")
    page = announce(client, **PAST)
    assert "not connected yet" in text_of(page)

    drain()

    said = text_of(client.get(page.request["PATH_INFO"]))
    assert "is not connected, so this move cannot go ahead" in said
    assert said.count("Reversed") == 2
    assert "Credit note" in text_of(client.get("/invoices/"))


@pytest.mark.parametrize("has_gas", [True, False])
def test_gas_moves_along_or_the_customer_is_told_that_it_stays(api, client, has_gas):
    add_household(api, 2, customer={"id": "C-1"}, connection={"commodity": "gas"})
    add_connection(api, ean=ean_of(9), address=NEW)
    if has_gas:
        add_connection(api, ean=ean_of(10), address=NEW, commodity="gas")

    page = announce(client)

    move = api.get(page.request["PATH_INFO"].rstrip("/"), expect=200).json()
    assert [leg["newEan"] for leg in move["also"]] == [ean_of(10)] * has_gas
    assert ("Your gas contract does not move along" in text_of(page)) != has_gas


def test_a_move_can_be_changed_and_called_off_until_its_date(api, client):
    add_connection(api, ean=ean_of(9), address=NEW)
    path = announce(client).request["PATH_INFO"]
    dates = {"move_out_on": "2026-12-01", "move_in_on": "2026-11-15"}

    assert "15 November 2026" in text_of(client.post(f"{path}change/", dates, follow=True))
    assert "was called off" in text_of(client.post(f"{path}cancel/", follow=True))
    assert "no longer be changed" in text_of(client.post(f"{path}change/", dates))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({}, "That address has a contract on that day"),
        ({"number": "404"}, "cannot find one connection"),
        ({"number": "12"}, "cannot arrange this move online"),
        ({"move_out_on": "2026-09-01"}, "before your contract has started"),
        ({"move_in_on": "2025-01-01"}, "Choose a day from 8 July 2026"),
        ({"leaving": "Molenweg 3, 1011 AB Amsterdam"}, "valid choice"),
    ],
)
def test_a_move_that_cannot_be_is_refused_without_naming_anyone(api, client, change, cause):
    add_household(api, 2, connection={"address": NEW})

    said = text_of(announce(client, **change))

    assert cause in said
    assert "CT-2" not in said
