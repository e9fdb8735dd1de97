from datetime import date

import pytest
from django.db import IntegrityError

from apps.contracts.models import Contract
from tests.support.contracts import (
    EAN,
    add_connection,
    add_contract,
    add_customer,
    add_household,
    add_product,
    connection_form,
    contract_form,
    customer_form,
    ean_of,
    product_form,
)
from tests.support.database import at_once


def test_a_contract_comes_back_as_it_was_sent(api):
    add_household(api, instalment=150, fixedUntil="2027-01-01")

    sent = contract_form(instalment="150.00", fixedUntil="2027-01-01", to=None)
    assert sent.items() <= api.get("/contracts/CT-1").json().items()
    assert api.get("/contracts", {"customer": "C-1"}).json() == {
        "items": [api.get("/contracts/CT-1").json()],
        "next": None,
    }
    assert api.get("/contracts", {"customer": "C-2"}).json()["items"] == []


def test_connections_products_and_customers_come_back_as_they_were_sent(api):
    connection = add_connection(api, offPeakFrom="21:00", capacity="3 x 25")
    product = add_product(api, pricing="dual")
    customer = add_customer(api, iban="nl91 abna 0417 1643 00")

    assert api.get(f"/connections/{EAN}").json() == connection
    assert connection_form(offPeakFrom="21:00").items() <= connection.items()
    assert api.get("/products/dual").json() == product
    assert product["prices"][0]["offPeak"] == "0.20"
    assert api.get("/customers").json()["items"] == [customer]
    assert customer_form().items() <= customer.items()


def test_an_ean_with_a_wrong_check_digit_can_be_registered(api):
    assert add_connection(api, ean="871687400000000017")["ean"] == "871687400000000017"


def test_ids_are_made_up_when_they_are_left_out(api):
    add_connection(api)
    add_product(api)

    contract = add_contract(api, id=..., customer=add_customer(api, id=...)["id"])

    assert api.get(f"/contracts/{contract['id']}").json() == contract


def test_an_array_is_stored_whole_or_not_at_all(api):
    add_customer(api, id="C-2")

    answer = api.post("/customers", [customer_form(id=f"C-{n}") for n in (1, 2, 3)], expect=409)

    assert "C-2" in answer.json()["detail"]
    assert [each["id"] for each in api.get("/customers").json()["items"]] == ["C-2"]


def test_many_households_take_no_more_statements_than_a_few(api, django_assert_max_num_queries):
    add_product(api, pricing="dynamic")
    numbers = range(200)
    contracts = [
        contract_form(id=f"CT-{n}", customer=f"C-{n}", ean=ean_of(n), product="dynamic")
        for n in numbers
    ]

    for path, forms in [
        ("/customers", [customer_form(id=f"C-{n}") for n in numbers]),
        ("/connections", [connection_form(ean=ean_of(n)) for n in numbers]),
        ("/contracts", contracts),
    ]:
        with django_assert_max_num_queries(20):
            assert len(api.post(path, forms, expect=201).json()) == 200
        with django_assert_max_num_queries(6):
            first = api.get(path, {"limit": 150}).json()
        rest = api.get(path, {"after": first["next"]}).json()
        assert (len(first["items"]), len(rest["items"]), rest["next"]) == (150, 50, None)


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("/customers", customer_form(iban="NL91ABNA0417164301"), "not a valid IBAN"),
        ("/customers", [customer_form(), customer_form(email="nobody")], "1.email"),
        ("/customers", customer_form(id="a/b"), "id:"),
        ("/customers", customer_form(name="two\nlines"), "name:"),
        ("/customers", customer_form(nmae="typo"), "nmae"),
        ("/customers", "5", "dictionary"),
        ("/connections", connection_form(ean="8.71687E+17"), "18 digits"),
        ("/connections", connection_form(capacity="large"), "3x25A"),
        ("/connections", connection_form(offPeakFrom="23:10"), "quarter"),
        (
            "/connections",
            connection_form(gridFees=[{"from": "2026-01-01", "perDay": 1}] * 2),
            "same day",
        ),
        (
            "/connections",
            connection_form(gridFees=[{"from": "2026-01-01", "perDay": "NaN"}]),
            "finite",
        ),
        ("/products", product_form(pricing="dual", prices=product_form()["prices"]), "offPeak"),
        ("/products", product_form(prices=[]), "at least one price"),
        ("/products", product_form(commodity="gas", pricing="dual"), "gas cannot be dual"),
        ("/products", product_form(rollsOverTo="nothing"), "no product nothing"),
        ("/contracts", contract_form(to="2026-01-01"), "must be after"),
        ("/contracts", contract_form(instalment="1.005"), "instalment"),
        ("/contracts", contract_form(), "no customer C-1"),
    ],
)
def test_bad_input_is_refused_with_its_cause(api, path, body, named):
    assert named in api.post(path, body, expect=422).json()["detail"]
    assert api.get(path).json()["items"] == []


def test_a_product_must_fit_its_connection(api):
    add_household(api)
    add_connection(api, ean=ean_of(2), commodity="gas")

    answer = api.post("/contracts", contract_form(id="CT-2", ean=ean_of(2)), expect=422)

    assert answer.json()["code"] == "wrong_commodity"


def test_nothing_is_supplied_where_there_is_no_connection_to_the_grid(api):
    add_household(api)
    add_connection(api, ean=ean_of(2), status="not_connected")

    answer = api.post("/contracts", contract_form(id="CT-2", ean=ean_of(2)), expect=409)

    assert answer.json()["code"] == "not_connected"


def test_the_next_contract_may_start_on_the_day_that_the_last_one_ends(api):
    add_household(api, to="2026-06-01")

    answer = api.post("/contracts", contract_form(id="CT-2", from_="2026-05-31"), expect=409)

    assert "contract CT-1" in answer.json()["detail"]
    add_contract(api, id="CT-2", from_="2026-06-01")


def test_of_two_contracts_at_once_on_one_connection_one_is_signed(api):
    add_household(api, to="2026-06-01")

    def sign(contract_id):
        form = contract_form(id=contract_id, from_="2026-06-01")
        return lambda: api.post("/contracts", form).status_code

    assert sorted(at_once(sign("CT-2"), sign("CT-3"))) == [201, 409]


def test_the_database_itself_forbids_two_contracts_on_one_connection(api):
    add_household(api, to="2026-06-01")
    add_contract(api, id="CT-2", from_="2026-06-01")

    with pytest.raises(IntegrityError, match="one_contract_per_connection_at_a_time"):
        Contract.objects.filter(pk="CT-1").update(ends_on=date(2026, 6, 2))
