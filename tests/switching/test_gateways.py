"""The desk, the practice market, and a gateway of one's own."""

import io
import json
from zipfile import ZipFile

import pytest
from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.core.management.base import SystemCheckError
from playwright.sync_api import expect

from apps.switching import gateways, operations, tasks
from apps.switching.models import MarketRequest, SignUp
from apps.switching.schemas import ConfirmationIn
from kestrel.events.messages import Unavailable
from kestrel.events.operations import drain
from tests.support.api import Api
from tests.support.billing import add_supplier
from tests.support.browser import assert_usable
from tests.support.contracts import EAN, add_household, add_product, address, ean_of
from tests.support.forms import OpenForm
from tests.support.portal import PASSWORD, logged_in
from tests.support.staff import staff_client
from tests.support.switching import (
    asked,
    confirm_all,
    open_requests,
    settle,
    sign_up,
    signup_now,
)

REQUESTS, NOTICES = "/admin/switching/marketrequest/", "/admin/switching/marketnotice/"


@pytest.fixture(autouse=True)
def product(api):
    add_supplier(api)
    add_product(api)


def test_the_practice_market_confirms_rejects_and_loses(api, settings, staff):
    settings.KESTREL_MARKET_GATEWAY = "practice"
    signups = [
        sign_up(api, {"product": "single"}, address=address(number=number), from_="2026-10-06")
        for number in ("12", "13", "99")
    ]
    settle()
    for _twice in range(2):
        tasks.poll_market()

    done = [signup_now(api, each) for each in signups]
    assert [each["status"] for each in done] == ["confirmed", "rejected", "confirmed"]
    ends = [api.get(f"/contracts/{pk}").json()["to"] for x in done for pk in x["contracts"]]
    assert ends == [None, "2026-11-06"]
    assert "(practice market)" in staff.get(REQUESTS).text
    assert "practice_market" in api.get("/readiness").text


def test_a_gateway_is_one_class_and_is_tried_again_while_it_is_away(api, settings, clock, request):
    request.addfinalizer(lambda: gateways.GATEWAYS.pop("own"))
    calls = []

    class Own(gateways.Gateway):
        name = "own"

        def send(self, request, *, now):
            calls.append(request.pk)
            if len(calls) == 1:
                raise Unavailable("The provider is away.")
            operations.confirm(request.pk, ConfirmationIn(dossier="1"), now=now)

    settings.KESTREL_MARKET_GATEWAY = "own"
    signup = sign_up(api)
    drain()
    clock.advance(600)

    assert (signup_now(api, signup)["status"], len(calls)) == ("confirmed", 2)
    settings.KESTREL_MARKET_GATEWAY = "onw"
    with pytest.raises(SystemCheckError, match="choose from api, demo, desk, own, practice"):
        call_command("check")


def test_staff_enter_answers_and_notices_and_are_asked_about_a_far_date(api):
    signup, desk = sign_up(api, {"product": "single"}), staff_client("Support")
    found = OpenForm(desk, f"{REQUESTS}{open_requests(api)[0]['id']}/do/found/")
    assert "An EAN has 18 digits" in found.comes_back(ean="8716").text
    found.send(ean=EAN)
    answer = OpenForm(desk, f"{REQUESTS}{open_requests(api)[0]['id']}/do/confirm/")
    assert "365 days after" in answer.comes_back(dossier="7", on="2027-11-01").text
    answer.send(dossier="7", capacity="3x25")
    [contract] = signup_now(api, signup)["contracts"]

    OpenForm(desk, f"{NOTICES}do/loss/").send(ean=EAN, dossier="8", on="2027-01-01")
    assert api.get(f"/contracts/{contract}").json()["to"] == "2027-01-01"
    loss = api.get("/market-notices").json()["items"][-1]
    OpenForm(desk, f"{NOTICES}{loss['id']}/do/withdraw/").send()
    OpenForm(desk, f"{NOTICES}do/master_data/").send(ean=EAN, on="2026-11-01", meter="E-2")
    OpenForm(desk, f"{NOTICES}do/reading/").send(ean=EAN, on="2026-10-01", import_total="12")

    assert api.get(f"/contracts/{contract}").json()["to"] is None
    assert len(api.get(f"/connections/{EAN}/register-readings").json()["items"]) == 1
    for notice in api.get("/market-notices").json()["items"]:
        assert desk.get(f"{NOTICES}{notice['id']}/change/").status_code == 200
    customer = signup_now(api, signup)["customer"]
    assert "Market: Switch on" in desk.get(f"/admin/contracts/customer/{customer}/change/").text


def test_a_sign_up_is_seen_by_no_customer_or_limited_token_and_is_in_no_event(api):
    add_household(api, 2)
    signup = sign_up(api, customer={"name": "Secret Name"}, address=address("Secret Street"))
    [request] = open_requests(api)
    paths = ["/signups", f"/signups/{signup['id']}", "/market-requests", "/market-notices"]
    paths.append(f"/market-requests/{request['id']}")

    for client in (logged_in("C-2"), Api("upload").client, Api("read", eans=[EAN]).client):
        for path in [*(f"/api/v1{each}" for each in paths), REQUESTS, "/admin/switching/signup/"]:
            answer = client.get(path)
            assert answer.status_code in (302, 401, 403), path
            assert "Secret" not in answer.text, path
    confirm_all(api)
    events = api.get("/events", {"limit": 1000}).text
    assert "market_request.opened" in events
    assert "Secret" not in events


def test_a_sign_up_is_exported_and_erased_with_its_customer(api):
    signup = sign_up(api, customer={"name": "Secret Name"})
    confirm_all(api)
    api.post(f"/signups/{signup['id']}/cancel", expect=200)
    customer = f"/customers/{signup_now(api, signup)['customer']}"
    with ZipFile(io.BytesIO(api.get(f"{customer}/export").getvalue())) as export:
        tables = json.loads(export.read("data.json"))
    assert {"switching.signup", "switching.marketrequest"} <= tables.keys()

    assert api.post(f"{customer}/anonymise").status_code < 300

    assert not SignUp.objects.exists()
    assert "Secret" not in api.get("/market-requests").text
    assert asked(api) == [("end_of_supply", EAN, "2026-11-01")]


@pytest.mark.system
@pytest.mark.parametrize("page", ["desktop"], indirect=True)
def test_staff_handle_a_rejection_from_the_desk_queue(api, page, settings):
    settings.KESTREL_MARKET_GATEWAY = "desk"
    signup = sign_up(api)
    user = User.objects.create_user("desk", password=PASSWORD, is_staff=True)
    user.groups.add(Group.objects.get(name="Support"))
    page.goto("/admin/")
    page.get_by_label("Username").fill("desk")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")

    def handle(card, action, **typed):
        for link in (card, "Switch on"):
            page.get_by_role("link", name=link).click()
            page.wait_for_load_state()
            assert_usable(page)
        page.get_by_role("link", name=action, exact=True).click()
        for name, value in typed.items():
            page.locator(f"[name={name}]").fill(value)
        assert_usable(page)
        page.get_by_role("button", name=action).click()
        expect(page.locator(".messagelist .info, .messagelist .success")).to_be_visible()
        status = signup_now(api, signup)["status"]
        page.goto("/admin/")
        return status

    queue, answers = "Requests for the market 1", "Market answers to look at 1"
    assert handle(queue, "Reject", code="201", reason="Unknown EAN") == "rejected"
    assert handle(answers, "Ask again", ean=ean_of(2)) == "requested"
    assert handle(queue, "Confirm", dossier="118", capacity="3x25A") == "confirmed"
    assert not MarketRequest.objects.filter(needs_attention=True).exists()
    assert [each["ean"] for each in api.get("/contracts").json()["items"]] == [ean_of(2)]
