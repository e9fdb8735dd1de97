from datetime import timedelta

import pytest

from apps.contracts import queries, tasks
from apps.contracts.models import Connection
from apps.contracts.operations import prices
from kestrel.mail.models import Mail
from tests.support.bus import drain
from tests.support.contracts import (
    EAN,
    add_household,
    add_new_address,
    add_product,
    announce_move,
    ean_of,
)

ENGLISH = {"language": "en"}


def timeline(api):
    found = sorted(api.get("/contracts", {"ean": EAN}).json()["items"], key=lambda c: c["from"])
    return [(each["product"], each["from"], each["to"]) for each in found]


def change_product(api, product="dual", start="2026-11-01", *, expect=201):
    body = {"product": product, "from": start}
    return api.post("/contracts/CT-1/change-product", body, expect=expect).json()


def new_price(start, rate="0.275"):
    return {"from": start, "rate": rate, "perDay": "0.20"}


def test_another_product_follows_without_a_gap_on_the_same_terms(api):
    add_household(api, instalment="150.00", to="2028-01-01")
    add_product(api, pricing="dual")

    successor = change_product(api)

    assert timeline(api) == [
        ("single", "2026-01-01", "2026-11-01"),
        ("dual", "2026-11-01", "2028-01-01"),
    ]
    assert (successor["follows"], successor["instalment"]) == ("CT-1", "150.00")


def test_a_change_of_product_can_be_withdrawn(api):
    add_household(api, to="2028-01-01")
    add_product(api, pricing="dual")
    successor = change_product(api)
    refusal = api.post("/contracts/CT-1/end", {"on": "2026-10-20"}, expect=409).json()
    assert successor["id"] in refusal["detail"]

    api.post("/contracts/CT-1/reopen", expect=200)

    assert timeline(api) == [("single", "2026-01-01", "2028-01-01")]


@pytest.mark.parametrize("product", ["single", "gas", "future", "unknown"])
def test_a_product_that_does_not_fit_changes_nothing(api, product):
    add_household(api)
    add_product(api, commodity="gas")
    add_product(api, code="future", prices=[new_price("2027-01-01")])

    assert product in change_product(api, product, expect=422)["detail"]
    assert timeline(api) == [("single", "2026-01-01", None)]


def test_a_fixed_term_rolls_over_on_its_day_after_a_months_notice(api, clock):
    add_product(api, pricing="dual")
    add_household(api, customer=ENGLISH, product={"rollsOverTo": "dual"}, fixedUntil="2026-11-01")

    tasks.announce_rollovers()
    assert timeline(api) == [("single", "2026-01-01", None)]
    drain()
    assert Mail.objects.get().subject == "Your fixed term ends on 1 November 2026"

    clock.set("2026-11-02T09:00:00+01:00")
    tasks.roll_over_fixed_terms()
    tasks.roll_over_fixed_terms()
    drain()

    assert timeline(api) == [("single", "2026-01-01", "2026-11-01"), ("dual", "2026-11-01", None)]
    assert Mail.objects.count() == 1


def test_a_waiting_move_goes_on_with_the_contract_that_was_rolled_over_to(api):
    add_product(api, pricing="dual")
    add_household(api, product={"rollsOverTo": "dual"}, fixedUntil="2026-10-06")
    add_new_address(api)
    move = announce_move(api, moveOutOn="2026-12-01", moveInOn="2026-12-01")

    tasks.roll_over_fixed_terms()

    moving = api.get(f"/moves/{move['id']}").json()["contract"]
    assert api.get(f"/contracts/{moving}").json()["product"] == "dual"


def test_a_price_change_is_mailed_to_each_customer_that_it_concerns(api, monkeypatch):
    monkeypatch.setattr(prices, "NOTICES_AT_A_TIME", 2)
    for number in (1, 2, 3):
        add_household(api, number)
    add_household(api, 4, customer={"id": "C-1"})
    add_household(api, 5, customer={"kind": "business"})
    add_household(api, 6, to="2026-11-06")

    api.post("/products/single/prices", new_price("2026-11-06"), expect=201)
    drain()

    assert sorted(Mail.objects.values_list("customer_id", flat=True)) == [
        "C-1",
        "C-2",
        "C-3",
        "C-5",
    ]
    assert Mail.objects.first().subject == "Uw tarieven wijzigen op 6 november 2026"


def test_prices_change_within_a_month_only_to_mend_a_mistake(api):
    add_household(api)

    answer = api.post("/products/single/prices", new_price("2026-11-05"), expect=409).json()
    assert "2026-11-06" in answer["detail"]

    body = {"prices": [new_price("2023-01-01")]}
    product = api.put("/products/single/prices?correction=true", body, expect=200).json()
    drain()
    assert [price["rate"] for price in product["prices"]] == ["0.275"]
    assert (queries.product("single").version, Mail.objects.count()) == (2, 0)


def test_a_new_bank_account_amends_the_mandate_and_gets_a_notice(api):
    add_household(api, customer=ENGLISH | {"mandateReference": "OLD-1"})

    body = {"iban": "nl02 abna 0123 4567 89"}
    customer = api.post("/customers/C-1/bank-account", body, expect=200).json()

    mandate = queries.mandates(["C-1"])["C-1"]
    assert (mandate.iban, customer["iban"]) == ("NL02ABNA0123456789",) * 2
    assert customer["mandateReference"] == mandate.reference == "OLD-1"
    assert "ends in 6789" in Mail.objects.get().body


@pytest.mark.parametrize(
    "body",
    [
        {"iban": "NL02ABNA0123456780"},
        {"iban": "TR330006100519786457841326"},
        {"iban": "NL02ABNA0123456789", "mandateReference": "OLD-1"},
        {"iban": "NL02ABNA0123456789", "mandateSignedOn": "2030-01-01"},
    ],
)
def test_a_bank_account_that_is_refused_leaves_the_old_mandate(api, body):
    add_household(api, customer={"mandateReference": "OLD-1"})

    assert api.post("/customers/C-1/bank-account", body).status_code in (409, 422)
    assert (queries.mandates(["C-1"])["C-1"].reference, Mail.objects.count()) == ("OLD-1", 0)


def test_a_dynamic_contract_implies_consent_for_as_long_as_it_runs(api, clock):
    add_household(api, product={"pricing": "dynamic"}, to="2026-10-07")
    assert api.get("/customers").json()["items"][0]["quarterHourConsentAt"]
    api.send("DELETE", "/customers/C-1/consent", b"", expect=409)

    clock.advance(timedelta(days=1))

    assert not api.send("DELETE", "/customers/C-1/consent", b"").json()["quarterHourConsentAt"]
    assert api.put("/customers/C-1/consent", b"").json()["quarterHourConsentAt"] > "2026-10-07"


def test_a_change_keeps_what_it_leaves_out_and_raises_the_version_only_for_bills(api):
    add_household(api, instalment="100.00", fixedUntil="2027-01-01")
    before = api.get(f"/connections/{EAN}").json()

    api.patch(f"/connections/{EAN}", {"expectedYearlyUse": 2500}, expect=200)
    assert queries.connection(EAN).version == 1
    after = api.patch(f"/connections/{EAN}", {"residential": False}, expect=200).json()

    assert after == before | {"expectedYearlyUse": 2500, "residential": False}
    assert queries.connection(EAN).version == 2
    contract = api.patch("/contracts/CT-1", {"instalment": None}, expect=200).json()
    assert (contract["instalment"], contract["fixedUntil"]) == (None, "2027-01-01")


def test_shared_grid_fees_reach_the_connections_that_have_none_of_their_own(api):
    shares = {"gridOperator": "Sample Grid", "gridFees": ...}
    variants = [shares, shares | {"gridFees": []}, shares | {"capacity": "3x35A"}]
    for number, connection in enumerate(variants):
        add_household(api, number, connection=connection)
    fees = [{"from": "2026-01-01", "perDay": "1.0774"}]
    tariff = {"gridOperator": "Sample Grid", "capacity": "3x25A", "fees": fees}

    assert api.put("/grid-fees", tariff, expect=200).json()["items"] == [tariff]

    connections = Connection.objects.order_by("ean")
    found = queries.grid_fees(connections)
    assert [str(fee.value) for fee in found[ean_of(0)]] == ["1.077400"]
    assert (found[ean_of(1)], found[ean_of(2)]) == ([], None)
    assert [each.version for each in connections] == [2, 1, 1]
