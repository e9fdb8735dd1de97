"""The last invoice of a contract, whenever its end turns out to be."""

from datetime import date
from decimal import Decimal

import pytest
from django.utils import timezone

from apps.billing import operations, queries
from apps.contracts.queries import standing_endings
from tests.support.billing import amounts, bill, credit, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import add_contract, add_customer, add_household, add_product


def end(api, on):
    assert api.post("/contracts/CT-1/end", {"on": on, "reason": "Switch"}).status_code < 300
    return standing_endings(["CT-1"])["CT-1"]


def charged(api, start, end):
    """What all invoices add up to without VAT, and what one rating of these days does."""
    preview = api.get("/contracts/CT-1/preview", {"from": start, "to": end}, expect=200).json()
    return sum(Decimal(each["net"]) for each in invoices(api)), Decimal(preview["net"])


def test_an_end_before_days_that_were_billed_takes_them_back(api):
    add_household(api, invoicing="monthly", from_="2025-08-01")
    send_days(api, "2025-08-01", "2026-10-01")
    bill(api, "2026-10-01")
    end(api, "2026-07-15")
    add_customer(api, id="C-2")
    add_contract(api, id="CT-0", customer="C-2", invoicing="monthly", from_="2026-07-15")

    run = bill(api, "2026-10-01")

    assert [each["kind"] for each in invoices(api)[-2:]] == ["correction", "final"]
    invoiced, rated = charged(api, "2025-08-01", "2026-07-15")
    assert invoiced == rated
    assert (run["held"], invoices(api, "CT-0")[0]["from"]) == ([], "2026-07-15")
    assert bill(api, "2026-10-01")["issued"] == 0
    assert list(queries.audit()) == []


def test_the_next_occupant_waits_until_the_previous_ones_days_are_taken_back(api, settings):
    settings.KESTREL_BILL_BATCH = 1
    add_household(api, invoicing="monthly", from_="2026-08-01")
    send_days(api, "2026-08-01", "2026-10-01")
    bill(api, "2026-10-01")
    end(api, "2026-09-15")
    add_contract(api, id="CT-0", invoicing="monthly", from_="2026-09-15")

    started = operations.start_bill_run(until=date(2026, 10, 1), now=timezone.now(), started_by="")
    list(operations.work_on(started))

    assert [(each.contract, each.code) for each in started.held] == [
        ("CT-0", "days_billed_already")
    ]
    assert bill(api, "2026-10-01")["issued"] == 1


def test_an_end_on_the_last_billed_day_still_gets_its_final_invoice(api, monthly):
    send_days(api, "2026-06-01", "2026-07-01")
    bill(api, "2026-07-01")
    end(api, "2026-07-01")

    bill(api, "2026-10-01")

    assert [(each["kind"], each["total"]) for each in invoices(api)][1:] == [("final", "0.00")]


def test_corrections_leave_an_exit_fee_alone(api):
    add_product(api, code="today", prices=[{"from": "2026-01-01", "rate": "0.20", "perDay": "0"}])
    add_household(
        api,
        product={"comparable": "today"},
        connection={"expectedYearlyUse": 2059},
        from_="2026-06-01",
        fixedUntil="2027-07-01",
    )
    send_days(api, "2026-06-01", "2026-07-01")
    ending = end(api, "2026-07-01")
    final = operations.issue_final_invoice(ending, now=timezone.now())
    assert operations.issue_final_invoice(ending, now=timezone.now()) == final

    send_days(api, "2026-06-01", "2026-06-02", "0.2")
    bill(api, "2026-10-01")

    first, correction = map(amounts, invoices(api))
    assert (first["exit_fee"], set(correction)) == ("102.95", {"supply", "energy_tax"})
    assert list(queries.audit()) == []


def test_a_final_invoice_is_refused_with_the_reason_for_the_hold(api, monthly):
    ending = end(api, "2026-06-20")

    with pytest.raises(queries.CannotRate, match=r"readings of 8716874.* are missing"):
        operations.issue_final_invoice(ending, now=timezone.now())


def test_a_revoked_ending_is_never_invoiced(api, monthly):
    send_days(api, "2026-06-01", "2026-06-20")
    ending = end(api, "2026-06-20")
    assert api.post("/contracts/CT-1/reopen", {}).status_code < 300

    with pytest.raises(operations.EndingRevoked):
        operations.issue_final_invoice(ending, now=timezone.now())


def test_the_days_of_a_credited_final_invoice_come_back_on_a_settlement(api, monthly):
    send_days(api, "2026-06-01", "2026-06-20")
    final = operations.issue_final_invoice(end(api, "2026-06-20"), now=timezone.now())
    operations.issue_credit_note(final.number, reason="Wrong address", now=timezone.now())

    assert [bill(api, "2026-10-01")["issued"] for _ in range(2)] == [1, 0]

    assert [each["kind"] for each in invoices(api)] == ["final", "credit_note", "settlement"]
    assert len(set(charged(api, "2026-06-01", "2026-06-20"))) == 1


def test_days_that_are_credited_after_the_final_invoice_are_billed_again(api, monthly):
    send_days(api, "2026-06-01", "2026-07-01")
    bill(api, "2026-07-01")
    end(api, "2026-07-01")
    bill(api, "2026-07-01")
    credit(api, invoices(api)[0])

    assert [bill(api, "2026-10-01")["issued"] for _ in range(2)] == [1, 0]

    assert len(set(charged(api, "2026-06-01", "2026-07-01"))) == 1


def test_a_reversed_ending_gives_the_next_year_its_instalments_back(api):
    add_household(api, from_="2025-08-01", instalment="100.00")
    send_days(api, "2025-08-01", "2026-10-01")
    bill(api, "2026-09-01")
    end(api, "2026-08-01")
    bill(api, "2026-09-01")
    api.post("/contracts/CT-1/reopen", {}, expect=200)
    drain("billing.final_invoices")

    end(api, "2026-10-01")
    bill(api, "2026-10-01")

    lines = [line for each in invoices(api) for line in each["lines"]]
    assert sum(Decimal(x["amount"]) for x in lines if x["kind"].startswith("instalment")) == 0
    assert list(queries.audit()) == []


def test_a_year_that_was_taken_back_is_not_refunded_twice(api):
    add_household(api, invoicing="monthly", from_="2025-08-01")
    send_days(api, "2025-08-01", "2026-09-01")
    bill(api, "2026-09-01")
    end(api, "2026-07-15")
    bill(api, "2026-09-01")
    *_, august, _, final = invoices(api)

    assert "Credit the final invoice first" in credit(api, august, expect=409)["detail"]

    credit(api, final)
    credit(api, august)
    bill(api, "2026-09-01")
    assert len(set(charged(api, "2025-08-01", "2026-07-15"))) == 1
    assert list(queries.audit()) == []


def test_a_second_ending_on_the_same_day_gets_a_final_invoice_of_its_own(api, monthly):
    send_days(api, "2026-06-01", "2026-06-20")
    end(api, "2026-06-20")
    bill(api, "2026-07-01")
    credit(api, invoices(api)[0])
    bill(api, "2026-07-01")
    api.post("/contracts/CT-1/reopen", {}, expect=200)

    final = operations.issue_final_invoice(end(api, "2026-06-20"), now=timezone.now())

    assert (final.kind, final.total) == ("final", 0)
