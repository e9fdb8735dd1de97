"""From a sign-up to a contract, with the market's answers in any order."""

from datetime import date, timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from apps.contracts.models import Ending
from apps.portal.operations import mail_check
from apps.switching import operations, queries, tasks
from apps.switching.models import SignUp
from apps.switching.schemas import SignUpIn
from kestrel.mail.models import Mail
from tests.support.billing import add_supplier, bill, invoices, send_days
from tests.support.contracts import (
    EAN,
    IBAN,
    add_household,
    add_new_address,
    add_product,
    announce_move,
    ean_of,
)
from tests.support.forms import OpenForm
from tests.support.staff import staff_client
from tests.support.switching import (
    MASTER_DATA,
    asked,
    confirm,
    confirm_all,
    mails,
    open_requests,
    reject,
    sign_up,
    signup_form,
    signup_now,
    tell,
)

GAS_EAN = ean_of(2)
BOTH = [{"product": "single", "ean": EAN}, {"product": "gas", "ean": GAS_EAN}]


@pytest.fixture(autouse=True)
def products(api):
    add_supplier(api)
    add_product(api)
    add_product(api, commodity="gas")


def contract_of(api, signup):
    [contract] = signup_now(api, signup)["contracts"]
    return api.get(f"/contracts/{contract}", expect=200).json()


def visitor(**overrides):
    form = SignUpIn.model_validate(signup_form(**overrides))
    return operations.submit(form, now=timezone.now())


def test_a_confirmed_switch_makes_the_customer_the_connection_and_the_contract(api):
    signup = sign_up(api, quarterHourConsent=True)
    [request] = open_requests(api)
    assert (request["kind"], request["ean"], request["on"]) == ("switch", EAN, "2026-11-01")
    assert (signup["status"], api.get("/customers").json()["items"]) == ("requested", [])

    for _twice in range(2):
        confirm(api, request, on="2026-11-03", meter="E-1", **MASTER_DATA)
        contract = contract_of(api, signup)

    assert signup_now(api, signup)["status"] == "confirmed"
    assert (contract["from"], contract["signedOn"]) == ("2026-11-03", "2026-10-06")
    about = {"product": "single", "from": "2026-11-03", "yearlyUse": 2500} | MASTER_DATA
    quote = api.post("/quotes", about, expect=200).json()
    assert Decimal(contract["instalment"]) == Decimal(quote["instalment"]) > 0
    customer = api.get(f"/customers/{contract['customer']}").json()
    assert (customer["iban"], customer["mandateSignedOn"]) == (IBAN, "2026-10-06")
    assert customer["quarterHourConsentAt"]
    connection = api.get(f"/connections/{EAN}").json()
    assert connection.items() >= (MASTER_DATA | {"expectedYearlyUse": 2500}).items()
    assert reject(api, request, expect=409)["code"] == "already_answered"
    assert confirm(api, request, on="2026-11-04", expect=409)["code"] == "already_answered"


def test_without_an_ean_the_market_is_asked_for_it_first(api):
    signup = sign_up(api, {"product": "single"}, reason="move_in")
    [search] = open_requests(api)
    assert (search["kind"], search["address"]["postcode"]) == ("find_ean", "1011 AB")
    assert confirm(api, search, expect=422)["code"] == "invalid_answer"
    assert confirm(api, search, ean=EAN, capacity="G4", expect=422)["code"] == "wrong_capacity"

    confirm(api, search, ean=EAN, **MASTER_DATA)
    assert asked(api) == [("move_in", EAN, "2026-11-01")]
    confirm_all(api)

    assert contract_of(api, signup)["ean"] == EAN
    assert api.get(f"/connections/{EAN}").json()["gridOperator"] == "Sample Grid"


def test_rejected_gas_does_not_cost_the_electricity_and_can_be_asked_for_again(api):
    signup = sign_up(api, *BOTH)
    electricity, gas = open_requests(api)
    confirm(api, electricity)
    assert signup_now(api, signup)["status"] == "requested"
    reject(api, gas)

    done = signup_now(api, signup)
    assert (done["status"], len(done["contracts"])) == ("confirmed", 1)
    assert [each["rejection"] for each in done["supplies"]] == [None, "The EAN is not known"]
    [mail] = mails("signup-rejected")
    assert "could not arrange gas" in mail.body
    assert "The rest of your sign-up goes ahead" in mail.body

    day = timezone.localdate() + timedelta(days=40)
    operations.ask_again(gas["id"], ean=ean_of(3), on=day, now=timezone.now())
    confirm_all(api)
    assert len(signup_now(api, signup)["contracts"]) == 2
    assert len(api.get("/customers").json()["items"]) == 1


def test_an_answer_after_the_deadline_is_reversed(api, clock):
    signup = sign_up(api)
    [request] = open_requests(api)
    clock.set("2026-10-31T23:00:00+01:00")
    tasks.expire_market_requests()
    assert signup_now(api, signup)["status"] == "requested"
    clock.set("2026-11-01T00:01:00+01:00")
    tasks.expire_market_requests()
    assert signup_now(api, signup)["status"] == "rejected"

    confirm(api, request)
    confirm(api, request)

    [reversal] = open_requests(api)
    assert (reversal["kind"], reversal["reverses"]) == ("end_of_supply", request["id"])
    assert signup_now(api, signup)["contracts"] == []


def test_withdrawing_takes_back_what_was_asked_and_what_was_confirmed(api):
    signup = sign_up(api, *BOTH)
    confirm(api, open_requests(api)[0])

    for _twice in range(2):
        api.post(f"/signups/{signup['id']}/cancel", expect=200)

    assert asked(api) == [("end_of_supply", EAN, "2026-11-01")]
    assert signup_now(api, signup)["status"] == "canceled"
    assert (len(mails("signup-withdrawn")), mails("signup-rejected")) == (1, [])


@pytest.mark.parametrize(
    ("starts_on", "ends_on"), [("2026-11-01", "2026-11-01"), ("2026-10-07", "2026-10-20")]
)
def test_a_household_can_withdraw_for_fourteen_days_also_after_changing_product(
    api, clock, starts_on, ends_on
):
    add_product(api, pricing="dual")
    signup = sign_up(api, from_=starts_on)
    confirm_all(api)
    change = {"product": "dual", "from": "2026-12-01"}
    api.post(f"/contracts/{contract_of(api, signup)['id']}/change-product", change, expect=201)
    path = f"/signups/{signup['id']}/cancel"
    clock.set("2026-10-21T09:00:00+02:00")
    assert api.post(path, expect=409).json()["code"] == "cannot_withdraw"

    clock.set("2026-10-20T23:00:00+02:00")
    api.post(path, expect=200)

    assert asked(api) == [("end_of_supply", EAN, ends_on)]
    left = [each["to"] for each in api.get("/contracts").json()["items"]]
    assert left == ([] if starts_on == ends_on else [ends_on])


def test_nothing_is_asked_before_the_address_is_checked_and_an_unchecked_one_is_erased(api, clock):
    checked, unchecked = visitor(from_="2026-10-07"), visitor()
    mail_check(unchecked)
    assert open_requests(api) == []

    clock.advance(timedelta(days=3))
    for _twice in range(2):
        operations.verify_email(checked.id, now=timezone.now())
    [request] = open_requests(api)
    assert request["on"] == "2026-10-09"
    reject(api, request)
    open_requests(api)

    clock.advance(timedelta(days=5))
    tasks.erase_unfinished_signups()
    assert [each.id for each in SignUp.objects.all()] == [checked.id]
    clock.advance(timedelta(days=26))
    tasks.erase_unfinished_signups()
    assert not SignUp.objects.exists()
    assert not Mail.objects.exists()
    assert api.get(f"/market-requests/{request['id']}").json()["name"] is None


@pytest.mark.parametrize(("iban", "customers"), [(IBAN, 1), ("NL02ABNA0123456789", 2)])
def test_a_customer_who_signs_up_again_stays_one_unless_the_account_differs(api, iban, customers):
    add_household(api, 5, customer={"name": "N. Example", "email": "N@example.com"})

    sign_up(api, customer={"iban": iban})
    confirm_all(api)

    assert len(api.get("/customers").json()["items"]) == customers
    assert api.get("/customers/C-5").json()["iban"] == IBAN


def test_a_connection_that_is_ours_or_asked_for_is_not_asked_for_again(api):
    add_household(api, 5)
    first, again = sign_up(api), sign_up(api)
    ours = sign_up(api, {"product": "single", "ean": ean_of(5)})

    assert asked(api) == [("switch", EAN, "2026-11-01")]
    statuses = [signup_now(api, each)["status"] for each in (first, again, ours)]
    assert statuses == ["requested", "rejected", "rejected"]
    assert not [each for each in mails("signup-rejected") if "CT-5" in each.body]


def test_a_confirmed_move_in_ends_the_contract_of_who_lived_there_until_it_is_withdrawn(api):
    add_household(api)
    signup = sign_up(api, reason="move_in")
    confirm_all(api)

    assert contract_of(api, signup)["from"] == api.get("/contracts/CT-1").json()["to"]
    assert len(mails("occupant_displaced")) == 1

    api.post(f"/signups/{signup['id']}/cancel", expect=200)

    assert asked(api) == []
    assert api.get("/contracts/CT-1").json()["to"] is None
    assert len(mails("occupant_stays")) == 1


def test_a_move_in_waits_for_the_occupant_who_has_announced_a_move(api, clock):
    add_household(api)
    add_new_address(api)
    announce_move(api, moveOutOn="2026-10-20", moveInOn="2026-10-20")
    signup = sign_up(api, reason="move_in")
    confirm_all(api)
    assert signup_now(api, signup)["status"] == "requested"

    clock.set("2026-10-20T00:01:00+02:00")
    signup_now(api, signup)
    clock.advance(timedelta(minutes=1))

    assert contract_of(api, signup)["from"] == "2026-11-01"


def test_a_loss_and_master_data_that_overtake_the_gain_wait_for_it(api):
    signup = sign_up(api)
    assert tell(api, "loss", "2027-01-01")["status"] == "waiting"
    assert tell(api, "master_data", "2026-11-05", capacity="1x35A")["status"] == "waiting"

    confirm(api, open_requests(api)[0], **MASTER_DATA)

    assert contract_of(api, signup)["to"] == "2027-01-01"
    assert api.get(f"/connections/{EAN}").json()["capacity"] == "1x35A"


@pytest.mark.parametrize(
    ("overrides", "says"),
    [
        ({"from_": "2062-11-01"}, "a year ahead"),
        ({"supplies": [{"product": "none"}]}, "none is not on offer"),
        ({"supplies": [{"product": "single"}] * 2}, "one product for electricity"),
        ({"supplies": [{"product": "gas", "yearlyExport": 5}]}, "cannot be fed back"),
        ({"customer": {"iban": "NL00"}}, "not a valid IBAN"),
    ],
)
def test_a_wrong_sign_up_is_refused_with_its_cause(api, overrides, says):
    assert says in api.post("/signups", signup_form(**overrides), expect=422).text
    assert not SignUp.objects.exists()


def checked_visitor(**overrides):
    signup = visitor(**overrides)
    return {"id": operations.verify_email(signup.id, now=timezone.now()).id}


def held(api):
    [request] = api.get("/market-requests", {"status": "held"}, expect=200).json()["items"]
    return request


@pytest.mark.parametrize("reason", ["switch", "move_in"])
def test_a_visitor_neither_learns_of_a_customer_nor_ends_their_supply(api, clock, reason):
    add_household(api)
    signup = checked_visitor(reason=reason, supplies=[{"product": "single"}])
    confirm(api, open_requests(api)[0], ean=EAN)

    assert (signup_now(api, signup)["status"], asked(api)) == ("requested", [])
    assert "CT-1" in queries.requests_needing_attention().get(pk=held(api)["id"]).reason
    assert mails("signup-rejected") == []

    clock.set("2026-11-01T00:01:00+01:00")
    tasks.expire_market_requests()
    assert signup_now(api, signup)["status"] == "rejected"
    assert api.get("/contracts/CT-1").json()["to"] is None


def test_staff_let_a_visitors_move_in_through(api):
    add_household(api)
    signup = checked_visitor(reason="move_in")

    OpenForm(
        staff_client("Support"), f"/admin/switching/marketrequest/{held(api)['id']}/do/ask_again/"
    ).send()

    assert asked(api) == [("move_in", EAN, "2026-11-01")]
    assert not queries.requests_needing_attention().exists()
    confirm_all(api)
    assert contract_of(api, signup)["from"] == api.get("/contracts/CT-1").json()["to"]


def test_a_held_request_that_is_withdrawn_leaves_staff_nothing_to_do(api):
    add_household(api)
    signup = checked_visitor()
    assert signup_now(api, signup)["supplies"][0]["rejection"] is None

    api.post(f"/signups/{signup['id']}/cancel", expect=200)

    assert (asked(api), queries.requests_needing_attention().count()) == ([], 0)


def test_a_visitor_moves_in_unasked_where_the_occupant_has_announced_a_move(api):
    add_household(api)
    add_new_address(api)
    announce_move(api, moveOutOn="2026-10-20", moveInOn="2026-10-20")

    checked_visitor(reason="move_in")

    assert asked(api) == [("move_in", EAN, "2026-11-01")]


def test_the_occupants_loss_costs_them_no_fee_when_it_overtakes_the_move_in(api):
    add_household(api)
    signup = sign_up(api, reason="move_in")
    tell(api, "loss", "2026-11-01")
    confirm_all(api)

    assert Ending.objects.get(revoked_at=None).exit_fee_waived
    assert len(mails("occupant_displaced")) == 1
    api.post(f"/signups/{signup['id']}/cancel", expect=200)
    assert (asked(api), api.get("/contracts/CT-1").json()["to"]) == ([], None)


def test_withdrawing_after_a_notice_does_not_win_the_connection_back(api, connected):
    signup = sign_up(api)
    confirm_all(api)
    api.post(f"/contracts/{contract_of(api, signup)['id']}/end", {"on": "2026-12-01"}, expect=200)
    confirm_all(api)

    api.post(f"/signups/{signup['id']}/cancel", expect=200)

    assert asked(api) == [("end_of_supply", EAN, "2026-11-01")]


def test_withdrawing_after_a_loss_is_free_of_charge_too(api):
    signup = sign_up(api, from_="2026-10-01")
    confirm_all(api)
    tell(api, "loss", "2026-10-05")

    api.post(f"/signups/{signup['id']}/cancel", expect=200)

    assert Ending.objects.get(revoked_at=None).exit_fee_waived
    assert asked(api) == []


def test_withdrawing_gas_that_came_later_says_that_the_electricity_goes_on(api, clock):
    signup = sign_up(api, *BOTH)
    electricity, gas = open_requests(api)
    confirm(api, electricity)
    reject(api, gas)
    contract = contract_of(api, signup)["id"]
    clock.advance(timedelta(days=20))
    operations.ask_again(gas["id"], ean=GAS_EAN, on=date(2026, 12, 1), now=timezone.now())
    confirm_all(api)

    api.post(f"/signups/{signup['id']}/cancel", expect=200)

    assert asked(api) == [("end_of_supply", GAS_EAN, "2026-12-01")]
    [mail] = mails("signup-withdrawn")
    assert f"{contract} can no longer be withdrawn, and goes on" in mail.body
    assert "final invoice" not in mail.body


def test_withdrawing_after_the_first_instalment_costs_the_supplied_days_alone(api):
    fees = [{"from": "2026-01-01", "perDay": "1.00"}]
    api.put("/grid-fees", MASTER_DATA | {"fees": fees}, expect=200)
    signup = sign_up(api, from_="2026-10-01")
    confirm(api, open_requests(api)[0], **MASTER_DATA)
    contract = contract_of(api, signup)["id"]
    send_days(api, "2026-10-01", "2026-10-06")
    bill(api, "2026-10-06")
    days = {"from": "2026-10-01", "to": "2026-10-06"}
    supplied = api.get(f"/contracts/{contract}/preview", days, expect=200).json()

    api.post(f"/signups/{signup['id']}/cancel", expect=200)

    assert asked(api) == [("end_of_supply", EAN, "2026-10-06")]
    issued = invoices(api, contract)
    assert [each["kind"] for each in issued] == ["instalment", "final"]
    assert sum(Decimal(each["total"]) for each in issued) == Decimal(supplied["total"])
