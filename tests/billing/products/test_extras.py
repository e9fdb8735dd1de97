"""September at 0.1 kWh a quarter-hour is 288 kWh, which at 0.25 is 72.00 of supply."""

from datetime import date
from decimal import Decimal

import pytest
from django.db.models import Sum
from django.utils import timezone

from apps.billing.ledger.models import Posting
from apps.billing.operations import bill_contracts
from apps.billing.queries.tariffs import Tariff
from apps.billing.rating import charges, kinds, parts
from apps.contracts.models import CHARGE_AMOUNTS
from apps.contracts.queries import contract
from kestrel.mail.models import Mail
from tests.support.audit import assert_clean_audit
from tests.support.billing import amounts, bill, credit, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import (
    EAN,
    add_household,
    add_new_address,
    add_product,
    announce_move,
    product_form,
)
from tests.support.forms import OpenForm
from tests.support.pdfs import pdf_of
from tests.support.pdfs import text_of as pdf_text
from tests.support.portal import logged_in, text_of
from tests.support.staff import staff_client
from tests.support.takeover import BOOK, take_over

MEMBER = {"text": "Member discount", "kind": "percent", "value": "-5", "from": "2026-09-01"}
RENTAL = {"text": "Meter rental", "kind": "per_day", "value": "0.10", "from": "2026-09-01"}
GREEN = {"text": "Green", "kind": "per_unit", "value": "0.01", "from": "2026-09-01"}
BONUS = {"text": "Bonus", "kind": "once", "value": "-50", "from": "2026-09-01"}


def sign(api, **terms):
    terms = {"from_": "2026-09-01", "invoicing": "monthly"} | terms
    add_household(api, customer={"language": "en"}, **terms)
    send_days(api, "2026-09-01", "2026-10-01")


def add(api, extra, expect=201, to="contracts/CT-1", query=""):
    return api.post(f"/{to}/extras{query}", extra, expect=expect).json()


def extras_on(invoice):
    return {x["text"]: x["amount"] for x in invoice["lines"] if x["kind"] == "extra"}


def billed(api):
    assert bill(api, "2026-10-01")["held"] == []
    return invoices(api)[-1]


def booked(role):
    return Posting.objects.filter(role=role).aggregate(sum=Sum("amount"))["sum"]


def test_each_extra_has_its_own_line_vat_and_role_and_a_credit_note_reverses_them(api):
    sign(api, product={"extras": [GREEN]})
    add(api, [MEMBER, RENTAL | {"role": "grid_fees", "vatRate": "0.09"}, BONUS | {"vatRate": "0"}])

    invoice = billed(api)

    assert extras_on(invoice) == {
        "Bonus": "-50.00",
        "Green": "2.88",
        "Member discount": "-3.60",
        "Meter rental": "3.00",
    }
    assert {Decimal(x["rate"]): x["amount"] for x in invoice["vatLines"]}[Decimal("0.09")] == "0.27"
    assert [booked(x) for x in ("discounts", "extras", "grid_fees")] == [
        Decimal(x) for x in ("53.60", "-2.88", "-33.00")
    ]
    assert "€72.00 \N{MINUS SIGN}5% 21% \N{MINUS SIGN}€3.60" in pdf_text(pdf_of(api, invoice))
    assert "Bonus 1 Sep 2026 0%" in pdf_text(pdf_of(api, invoice))
    page = text_of(logged_in().get(f"/invoices/{invoice['number']}/"))
    assert "Meter rental 30 days \N{MULTIPLICATION SIGN} €0.10000" in page
    for place, line in enumerate(invoice["lines"], 1):
        path = f"/invoices/{invoice['number']}/lines/{place}/explanation"
        assert line["kind"] != "extra" or b"earlier" not in api.get(path, expect=200).getvalue()

    credit(api, invoice)
    assert booked("discounts") == booked("extras") == 0
    assert extras_on(billed(api)) == extras_on(invoice)
    assert_clean_audit()


def test_a_backdated_extra_is_corrected_once_when_added_changed_and_removed(api):
    sign(api)
    billed(api)

    path = f"/contracts/CT-1/extras/{add(api, MEMBER)['id']}"
    assert amounts(billed(api)) == {"extra": "-3.60"}
    api.patch(path, {"value": "-10"}, expect=200)
    assert amounts(billed(api)) == {"extra": "-3.60"}
    send_days(api, "2026-09-01", "2026-10-01", "0.2")
    assert extras_on(billed(api)) == {"Member discount": "-7.20"}
    api.send("DELETE", path, None, expect=204)
    assert amounts(billed(api)) == {"extra": "14.40"}
    assert bill(api, "2026-10-01")["issued"] == 0
    assert_clean_audit()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"value": "-101"}, "from -100 to 100"),
        ({"value": "0"}, "would charge nothing"),
        ({"vatRate": "21"}, "such as 0.21"),
        ({"role": "bank"}, "one of extras, discounts"),
        ({"kind": "monthly"}, "one of once, per_day"),
        ({"to": "2026-09-01"}, "must be after"),
        ({"kind": "once", "from": "2026-08-31"}, "would never be billed"),
        ({"kind": "welcome"}, "is for a product"),
    ],
)
def test_an_impossible_extra_is_refused_with_the_cause(api, change, cause):
    add_household(api, from_="2026-09-01")

    assert cause in str(add(api, MEMBER | change, expect=422))


def test_an_extra_that_is_sent_twice_counts_once(api):
    sign(api)
    add(api, BONUS)

    assert add(api, BONUS, expect=409)["code"] == "extra_exists"


def test_a_change_of_product_keeps_what_is_to_come_and_gives_no_second_welcome(api):
    welcome = {"text": "Welcome", "kind": "welcome", "value": "-20", "from": "2026-01-01"}
    add_product(api, pricing="dual", extras=[welcome])
    later = BONUS | {"text": "Later", "from": "2026-09-20"}
    sign(api, product={"extras": [welcome]}, extras=[RENTAL, BONUS, later])

    body = {"product": "dual", "from": "2026-09-11"}
    successor = api.post("/contracts/CT-1/change-product", body, expect=201).json()["id"]

    assert extras_on(billed(api)) == {
        "Welcome": "-20.00",
        "Bonus": "-50.00",
        "Meter rental": "1.00",
    }
    assert amounts(invoices(api, successor)[0])["extra"] == "-48.00"


def test_a_discount_moves_along(api):
    sign(api, extras=[MEMBER, BONUS])
    add_new_address(api)
    announce_move(api)
    drain()

    [new] = [x["id"] for x in api.get("/contracts").json()["items"] if x["follows"]]
    assert [x["text"] for x in api.get(f"/contracts/{new}/extras").json()["items"]] == [
        "Member discount"
    ]


def test_a_product_s_surcharge_needs_notice_and_is_mailed_and_a_discount_needs_none(api):
    sign(api)

    assert add(api, GREEN, 409, "products/single")["code"] == "notice_too_short"
    discount = add(api, MEMBER, to="products/single")
    api.send("DELETE", f"/products/single/extras/{discount['id']}", None, expect=409)
    green = add(api, GREEN | {"from": "2026-12-01"}, to="products/single")
    drain("command.send_price_notices", "command.mail_price_change")

    assert "- Green: €0.01210 per kWh" in Mail.objects.get().body
    page = text_of(logged_in().get(f"/account/contract/{EAN}/"))
    assert "Member discount \N{MINUS SIGN}5% of the supply costs" in page
    assert "From 1 December 2026" in page

    api.send("DELETE", f"/products/single/extras/{green['id']}", None, expect=204)
    drain("command.send_price_withdrawals")
    assert Mail.objects.count() == 2


def test_extras_count_in_quotes_and_in_the_exit_fee(api):
    add_product(api, code="offer", prices=[{"from": "2023-01-01", "rate": "0.15", "perDay": "0"}])
    welcome = BONUS | {"kind": "welcome"}
    sign(api, product={"comparable": "offer", "extras": [welcome]}, fixedUntil="2028-01-01")

    def fee():
        asked = {"on": "2027-01-01"}
        return Decimal(api.get("/contracts/CT-1/exit-fee", asked, expect=200).json()["exitFee"])

    before = fee()
    add(api, MEMBER | {"value": "-20"})
    assert abs(fee() - before / 2) <= Decimal("0.01")
    quote = api.post("/quotes", {"product": "single", "from": "2026-11-01"}, expect=200).json()
    assert extras_on(quote) == {"Bonus": "-50.00"}


def test_a_takeover_does_not_charge_again_what_the_other_system_charged(api, clock):
    add_product(api, prices=[{"from": "2023-01-01", "rate": "0.25", "perDay": "0", "feedIn": "0"}])
    heading = BOOK["contracts"][0]
    book = BOOK | {
        "contracts": [heading, f"CT-1,C-1,{EAN},single,2026-01-01,monthly,,2026-10-01,2026-10-01,"],
        "extras": ["contract,text,kind,value,from", "CT-1,Meter rental,Per day,0.10,2026-01-01"],
    }

    assert take_over(api, book)["totals"]["extras"] == 1
    clock.set("2026-11-02T12:00:00+01:00")
    for direction in ("import", "export"):
        send_days(api, "2026-10-01", "2026-11-01", direction=direction)
    bill(api, "2026-11-01")

    assert [extras_on(each) for each in invoices(api)] == [{"Meter rental": "3.10"}]


def test_billing_staff_give_a_discount_and_are_told_what_it_costs_and_support_cannot(api):
    sign(api)
    billed(api)
    typed = {"extras-TOTAL_FORMS": 1, "extras-0-text": "Sorry", "extras-0-kind": "once"}
    typed |= {"extras-0-value": "-10", "extras-0-starts_on": "2026-09-01"}
    url = "/admin/contracts/contract/CT-1/change/"

    OpenForm(staff_client("Support"), url).send(**typed)
    assert api.get("/contracts/CT-1/extras").json()["items"] == []

    page = OpenForm(staff_client("Billing"), url)
    assert "charges €12.10 less" in page.send(**typed, _preview="1").text
    assert page.send_anyway(**typed).status_code == 302
    assert extras_on(billed(api)) == {"Sorry": "-10.00"}


def test_a_charge_can_keep_its_own_amount_in_a_price(api, request):
    @charges.charge(kinds.MARKUP)
    class Levy(charges.UsageCharge):
        amounts = ("rates.levy",)

        def price(self, part):
            return part.price.get("rates.levy")

    request.addfinalizer(charges.CHARGES.popitem)
    request.addfinalizer(lambda: CHARGE_AMOUNTS.pop("rates.levy"))
    price = {"from": "2023-01-01", "rate": "0.25", "perDay": "0", "rates": {"levy": "0.02"}}
    mistyped = product_form(prices=[price | {"rates": {"levi": "0.02"}}])
    refusal = api.post("/products", mistyped, expect=422).json()["detail"]
    assert "no other rate but rates.levy. It has rates.levi." in refusal
    sign(api, product={"prices": [price]})

    assert amounts(billed(api))["markup"] == "5.76"


def test_a_charge_that_gives_a_float_is_not_rounded_to_the_wrong_cent(api, monkeypatch):
    monkeypatch.setattr(charges.StandingCharge, "price", lambda self, part: 0.0155)
    parts.parts_of.cache_clear()
    parts.spans_of.cache_clear()
    sign(api)

    with pytest.raises(TypeError, match="standing_charge is priced with a float"):
        bill_contracts(["CT-1"], until=date(2026, 10, 1), now=timezone.now())


def test_a_welcome_bonus_is_for_those_who_signed_while_it_was_on_offer(api):
    add_household(api, from_="2026-11-01", product={"extras": [BONUS | {"kind": "welcome"}]})
    [offer] = api.get("/products/single/extras").json()["items"]
    path = f"/products/single/extras/{offer['id']}"

    assert api.patch(path, {"to": "2026-10-06"}, expect=409).json()["code"] == "offer_was_taken"
    api.patch(path, {"to": "2026-10-07"}, expect=200)

    [line] = Tariff(contract("CT-1")).extras_on(date(2026, 11, 1))
    assert line.bare == "\N{MINUS SIGN}€50.00 once, on 1 November 2026"
    drain("command.send_price_notices")
    assert not Mail.objects.exists()


def test_whoever_cancels_while_cooling_off_gets_no_welcome_bonus(api):
    add_household(api, from_="2026-10-01", product={"extras": [BONUS | {"kind": "welcome"}]})
    send_days(api, "2026-10-01", "2026-10-06")

    api.post("/contracts/CT-1/cancel", {}, expect=200)
    bill(api, "2026-10-06")

    assert [(x["kind"], extras_on(x)) for x in invoices(api)] == [("final", {})]


def test_a_change_reaches_the_next_contract_unless_that_has_changed_its_copy(api):
    sign(api)
    rental, bonus, green = add(api, [RENTAL, BONUS | {"from": "2026-12-15"}, GREEN])
    renewal = {"product": "single", "from": "2026-12-01", "fixedUntil": "2027-12-01"}
    new = api.post("/contracts/CT-1/change-product", renewal, expect=201).json()["id"]

    def theirs():
        return {x["text"]: x for x in api.get(f"/contracts/{new}/extras").json()["items"]}

    api.patch(f"/contracts/{new}/extras/{theirs()['Green']['id']}", {"value": "0.02"}, expect=200)
    api.patch(f"/contracts/CT-1/extras/{green['id']}", {"value": "0.03"}, expect=200)
    api.patch(f"/contracts/CT-1/extras/{rental['id']}", {"to": "2026-11-01"}, expect=200)
    api.send("DELETE", f"/contracts/CT-1/extras/{bonus['id']}", None, expect=204)
    add(api, MEMBER)

    assert {text: Decimal(x["value"]) for text, x in theirs().items()} == {
        "Green": Decimal("0.02"),
        "Member discount": -5,
    }


@pytest.mark.parametrize(
    ("slip", "is_asked"),
    [
        ({}, False),
        ({"value": "-0.05"}, True),
        ({"value": "5"}, True),
        ({"starts_on": "2027-10-01"}, True),
    ],
)
def test_staff_are_asked_again_about_a_fraction_a_wrong_sign_or_a_wrong_year(api, slip, is_asked):
    add_household(api, from_="2026-10-01")
    row = {"text": "Korting", "kind": "percent", "value": "-5", "starts_on": "2026-10-01"} | slip
    typed = {f"extras-0-{name}": x for name, x in row.items()} | {"extras-TOTAL_FORMS": 1}

    page = OpenForm(staff_client("Billing"), "/admin/contracts/contract/CT-1/change/")

    assert page.send(**typed).status_code == (200 if is_asked else 302)


def test_a_surcharge_that_is_put_off_is_announced_for_its_new_day(api):
    sign(api)
    green = add(api, GREEN | {"from": "2026-12-01"}, to="products/single")
    drain("command.send_price_notices", "command.mail_price_change")

    api.patch(f"/products/single/extras/{green['id']}", {"from": "2027-02-01"}, expect=200)
    drain("command.send_price_withdrawals", "command.send_price_notices")
    drain("command.mail_price_change")

    assert Mail.objects.filter(body__contains="1 February 2027").count() == 1
