"""The statutory path, and the ways in which a debt leaves it."""

import csv

import pytest
from django.utils import timezone

from apps.contracts.models import Customer
from apps.desk.models import Decision
from apps.switching import operations as switching
from apps.switching import queries as market
from apps.switching.operations.leaving import may_go_out
from tests.support.bank import entry
from tests.support.billing import bill, credit, invoices, send_days
from tests.support.contracts import EAN
from tests.support.desk import (
    ADMINISTRATOR,
    decide,
    in_days,
    mark_posted,
    offer,
    path,
    print_all,
    read_the_bank,
    remind,
    step,
    wait,
    walk_the_path,
)
from tests.support.forms import OpenForm
from tests.support.ledger import book
from tests.support.staff import staff_client
from tests.support.switching import asked, confirm, mails, open_requests, reject, settle, tell

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("late")]


@pytest.fixture
def walked(late, api, bank, clock):
    walk_the_path(api, bank, clock)


def refusal(api):
    refused = decide(api, expect=409)
    assert refused["code"] == "supply_may_not_end"
    return refused["detail"]


def ending(api):
    settle()
    found = api.get("/contracts/CT-1").json()["ending"]
    return found and (found["cause"], found["on"])


def protect(api, kind="health", **more):
    body = {"kind": kind, "evidence": "On file", "by": "desk"} | more
    return api.post("/customers/C-1/protections", body, expect=201).json()


def pay(bank, amount="300.00", text="N-1001"):
    bank.report(entry(amount, text=text, on=in_days(0)))


def agree_plan(api):
    body = {"terms": 3, "firstDueOn": in_days(5)}
    return api.post("/customers/C-1/payment-plans", body, expect=201).json()


def test_supply_ends_only_after_every_step_and_its_time(api, bank, clock):
    assert "send a first reminder" in refusal(api)
    remind(api, clock, 3)
    assert "do: offer a payment plan; point to debt help; try to reach" in refusal(api)
    assert "point to debt help" in step(api, "signal", expect=409)["detail"]
    offer(api)
    assert "6 monthly terms of about €50.00" in mails("offer:")[0].body
    step(api, "contact")
    assert "Still to do: signal the debt to the municipality." in refusal(api)
    step(api, "signal")
    wait(clock, 28)
    assert "allow until 18 December 2026" in refusal(api)
    wait(clock, 1)
    assert "bank statement up to 18 December 2026" in refusal(api)
    read_the_bank(bank)
    wait(clock, 30)
    assert "bank statement up to 11 January 2027" in refusal(api)
    read_the_bank(bank)
    assert (path(api)["mayEndSupply"], ending(api)) == (True, None)

    decide(api, expect=422, on=in_days(13))
    decide(api, expect=422, contracts=["CT-9"])
    decision = decide(api)
    assert ending(api) == ("debt", in_days(14))
    assert "Try to reach them in person, 20 November 2026: Evidence of" in decision["evidence"]
    assert EAN in mails("supply-ends:")[0].body
    assert "has decided" in refusal(api)


def test_the_end_has_a_final_invoice_without_an_exit_fee(walked, api, clock):
    api.patch("/contracts/CT-1", {"fixedUntil": "2029-08-01"}, expect=200)
    on = decide(api)["on"]
    wait(clock, 15)
    send_days(api, "2026-08-01", on)
    bill(api, on)
    settle()
    final = invoices(api)[-1]
    assert final["kind"] == "final"
    assert "exit_fee" not in {line["kind"] for line in final["lines"]}
    protect(api)
    assert ending(api) == ("debt", on)


@pytest.mark.parametrize("kind", ["application", "debt_help", "health"])
def test_a_protection_takes_an_end_back_and_bars_another(walked, api, kind):
    decide(api)
    protection = protect(api, kind)
    assert ending(api) is None
    assert len(mails("supply-goes-on:")) == 1
    refusal(api)
    api.post(f"/protections/{protection['id']}/lift", {"reason": "Over"}, expect=200)
    assert ending(api) is None
    decide(api)


def test_a_protection_holds_up_to_its_last_day(walked, api, clock):
    protect(api, lastDay=in_days(1))
    wait(clock, 1)
    assert "health" in refusal(api)
    wait(clock, 1)
    decide(api)


def test_paying_takes_the_end_back_and_a_later_debt_starts_afresh(walked, api, bank, clock):
    decide(api)
    pay(bank, "100.00")
    wait(clock, 1)
    assert ending(api)
    pay(bank, "200.00")
    wait(clock, 1)
    assert ending(api) is None
    assert Decision.objects.get().withdrawn_because == "Nothing is overdue."

    wait(clock, 365)
    book("N-2001", "80.00", on=in_days(-30))
    remind(api, clock, 3)
    assert [each["duty"] for each in path(api)["steps"] if not each["doneOn"]] == [
        *["plan", "debt_help", "contact", "signal"]
    ]


@pytest.mark.parametrize(("paid_on", "goes_on"), [(13, True), (14, False)])
def test_a_payment_in_time_counts_when_its_statement_comes_after_the_end(
    walked, api, bank, clock, paid_on, goes_on
):
    payment = entry("300.00", text="N-1001", on=in_days(paid_on))
    on = decide(api)["on"]
    wait(clock, 16)
    assert ending(api) == ("debt", on)
    bank.report(payment)
    wait(clock, 0)
    assert ending(api) == (None if goes_on else ("debt", on))
    assert len(mails("supply-goes-on:")) == goes_on


def test_an_end_for_debt_does_not_come_back_when_a_switch_is_withdrawn(walked, api, clock):
    decide(api)
    tell(api, "loss", switch_on := in_days(5))
    protect(api)
    wait(clock, 20)
    tell(api, "loss_withdrawn", switch_on)
    assert ending(api) is None


def test_whoever_gets_the_post_must_have_had_the_letter(walked, api, clock):
    decide(api)
    api.put("/customers/C-1/administrator", ADMINISTRATOR, expect=200)
    wait(clock, 0)
    assert ending(api) is None
    decide(api)
    assert ADMINISTRATOR["email"] in [mail.to for mail in mails("supply-ends:")]
    api.put("/customers/C-1/administrator", ADMINISTRATOR | {"reference": "D-78"}, expect=200)
    wait(clock, 0)
    assert ending(api)
    api.send("DELETE", "/customers/C-1/administrator", b"", expect=200)
    wait(clock, 0)
    assert ending(api) is None


def test_a_newer_debt_does_not_inherit_the_steps_of_one_that_is_paid(walked, api, bank):
    book("N-1002", "80.00", on=in_days(-20))
    assert (path(api)["invoice"], path(api)["overdue"]) == ("N-1001", "380.00")
    pay(bank)
    assert "send a first reminder" in refusal(api)


def test_a_payment_that_comes_back_keeps_the_steps_and_allows_14_days(walked, api, bank, clock):
    pay(bank)
    bank.report(entry("-300.00", text="N-1001", returned="FOCR", on=in_days(0)))
    assert "A payment came back" in refusal(api)
    wait(clock, 15)
    read_the_bank(bank)
    decide(api)


def test_a_corrected_invoice_starts_afresh(api, bank, clock):
    pay(bank)
    send_days(api, "2026-08-01", "2026-09-01")
    bill(api, "2026-09-01")
    wait(clock, 15)
    walk_the_path(api, bank, clock)
    decide(api)
    credit(api, invoices(api)[0])
    wait(clock, 0)
    assert ending(api) is None
    bill(api, "2026-09-01")
    wait(clock, 15)
    assert "send a first reminder" in refusal(api)


def test_a_plan_protects_until_staff_end_it_and_14_days_more(walked, api, bank, clock):
    decide(api)
    plan = agree_plan(api)
    wait(clock, 0)
    assert ending(api) is None
    assert "A payment plan is being kept" in refusal(api)
    wait(clock, 10)
    assert "€100.00 behind" in refusal(api)
    api.post(f"/payment-plans/{plan['id']}/end", expect=200)
    assert "A payment plan has ended" in refusal(api)
    wait(clock, 15)
    read_the_bank(bank)
    decide(api)


def test_a_plan_for_another_invoice_protects_too(walked, api):
    book("N-1002", "90.00", on=in_days(0))
    body = {"terms": 3, "firstDueOn": in_days(5), "invoice": "N-1002"}
    api.post("/customers/C-1/payment-plans", body, expect=201)
    assert "A payment plan is being kept" in refusal(api)


@pytest.mark.parametrize("invoice", ["", "N-1001"])
def test_a_hold_or_a_dispute_bars_it(walked, api, invoice):
    api.post("/customers/C-1/reminder-holds", {"reason": "x", "invoice": invoice}, expect=201)
    refusal(api)


def test_a_step_is_about_a_day_on_which_the_debt_was_overdue_and_can_be_withdrawn(api):
    step(api, "contact", on=in_days(1), expect=422)
    step(api, "contact", on="2026-09-15", expect=422)
    made = step(api, "contact", on="2026-09-16")
    assert "reach them" not in refusal(api)
    api.post(f"/arrears-steps/{made['id']}/withdraw", expect=200)
    assert "reach them" in refusal(api)


def test_a_business_is_not_signalled(api, bank, clock):
    api.patch("/customers/C-1", {"kind": "business"}, expect=200)
    offer(api)
    assert "municipality" not in mails("offer:")[0].body
    step(api, "contact")
    step(api, "signal", expect=422)
    remind(api, clock, 3)
    read_the_bank(bank)
    decide(api)


def test_letters_count_once_they_are_posted(walked, api, bank, clock):
    Customer.objects.update(email="")
    decide(api)
    wait(clock, 7)
    assert ending(api)
    wait(clock, 1)
    assert ending(api) is None
    assert "had not gone out" in Decision.objects.get().withdrawn_because

    read_the_bank(bank)
    decide(api)
    run, pages = print_all(staff := staff_client())
    assert sum("We will stop supplying you" in page for page in pages) == 1
    assert not any("We will go on supplying you" in page for page in pages)
    mark_posted(staff, run)
    wait(clock, 10)
    assert ending(api)


def test_the_list_for_the_municipality_has_who_is_due_and_text_stays_text(api, clock):
    def listed():
        return list(csv.DictReader(api.get("/arrears-signals").getvalue().decode().splitlines()))

    api.patch("/customers/C-1", {"name": "=1+1"}, expect=200)
    remind(api, clock)
    step(api, "contact")
    assert listed() == []
    offer(api)
    [row] = listed()
    assert (row["name"], row["phone"], row["postcode"]) == ("'=1+1", "06-12345678", "1011 AB")
    assert (row["overdue"], row["overdue_since"]) == ("300.00", "2026-09-15")
    step(api, "signal")
    assert listed() == []


def test_notice_stays_notice_and_the_admin_asks_whose_it_is(api, clock):
    remind(api, clock)
    protect(api)
    form = OpenForm(staff_client(), "/admin/contracts/contract/CT-1/do/end/")
    assert "only if they themselves gave notice" in form.comes_back(on=in_days(30)).text
    assert ending(api) is None
    api.post("/contracts/CT-1/end", {"on": in_days(30), "reason": "debt"}, expect=200)
    wait(clock, 1)
    assert ending(api) == ("notice", in_days(29))


def test_support_takes_steps_but_does_not_decide(walked):
    page, button = (f"/admin/desk/arrears/C-1/{x}/" for x in ("change", "do/end_supply"))
    support = staff_client("Support")
    assert "Record a step" in support.get(page).text
    assert support.get(button).status_code == 403
    assert staff_client("Billing").get(button).status_code == 200


class TestWithTheMarket:
    @pytest.fixture
    def request_(self, walked, api, settings):
        settings.KESTREL_MARKET_GATEWAY = "api"
        decide(api)
        assert asked(api) == [("end_of_supply", EAN, in_days(14))]
        return open_requests(api)[0]

    def test_another_date_leaves_it_an_end_for_debt(self, request_, api):
        confirm(api, request_, on=in_days(16))
        assert ending(api) == ("debt", in_days(16))
        protect(api)
        assert ending(api) is None
        assert market.market_requests().filter(reverses=request_["id"]).exists()

    def test_a_rejection_tells_the_customer_that_supply_goes_on(self, request_, api, clock):
        reject(api, request_)
        assert ending(api) is None
        wait(clock, 0)
        assert (len(mails("supply-goes-on:")), mails("notice_refused")) == (1, [])

    def test_an_answer_after_payment_ends_nothing(self, request_, api, bank):
        pay(bank)
        confirm(api, request_)
        assert ending(api) is None
        assert market.market_requests().filter(reverses=request_["id"]).exists()

    def test_a_request_does_not_go_out_after_payment(self, request_, api, bank):
        waiting = market.market_request(request_["id"])
        assert may_go_out(waiting, now=timezone.now())
        pay(bank)
        assert not may_go_out(waiting, now=timezone.now())
        assert (ending(api), asked(api)) == (None, [])

    def test_the_customer_may_still_leave_sooner(self, request_, api, clock):
        switching.give_notice("CT-1", on=timezone.localdate().replace(day=30), now=timezone.now())
        wait(clock, 0)
        assert (ending(api), mails("supply-goes-on:")) == (("notice", "2026-11-30"), [])
