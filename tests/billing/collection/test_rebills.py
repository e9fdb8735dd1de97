"""An invoice is credited and billed again while something else is going on."""

from datetime import date, timedelta
from decimal import Decimal
from importlib import import_module

import pytest
from django.db import connection

from apps.billing.collection import queries
from apps.billing.collection.queries import due, items
from apps.billing.ledger.models import Cancellation
from kestrel.mail.models import Mail
from tests.support.bank import entry
from tests.support.billing import bill, credit, invoices, send_days
from tests.support.bus import drain
from tests.support.contracts import EAN, add_household
from tests.support.ledger import balance, book, faults, in_credit, open_amounts, position
from tests.support.portal import logged_in, text_of

PLAN = {"terms": 3, "firstDueOn": "2026-11-02"}


@pytest.fixture
def september(api, bank):
    add_household(api, from_="2026-09-01", invoicing="monthly", customer={"language": "en"})
    send_days(api, "2026-09-01", "2026-10-01")
    bill(api, "2026-10-01")
    return invoices(api)[0]


def rebill(api, invoice, *, grid_fee=None):
    credit(api, invoice)
    if grid_fee:
        fees = [{"from": "2023-01-01", "perDay": grid_fee}]
        api.patch(f"/connections/{EAN}", {"gridFees": fees}, expect=200)
    bill(api, "2026-10-01")
    return invoices(api)[-1]


def nothing_to_collect(api, on="2026-10-30"):
    return api.post("/collections", {"collectOn": on}, expect=409).json()["detail"]


def send_back(bank, file, code="AM04"):
    [id], [amount] = file.end_to_end_ids, file.amounts
    bank.report(entry(f"-{amount}", end_to_end_id=id, returned=code))


def test_a_debit_at_the_bank_pays_the_rebill_too(api, bank, september):
    file = bank.collect()
    api.post(f"/collections/{file.id}/sent", expect=200)
    new = rebill(api, september)

    assert file.id in nothing_to_collect(api)
    assert faults() == []
    drain("billing.mail_invoices")
    told = f"€{new['total']} is paid by the direct debit of 20 October 2026."
    assert told in Mail.objects.get(key=f"invoice:{new['number']}").body
    assert told in text_of(logged_in().get(f"/invoices/{new['number']}/"))
    bank.report(entry(september["total"], batch=file.id))
    assert (balance(api), open_amounts(api), faults()) == ("0.00", {}, [])


def test_of_a_higher_rebill_only_the_difference_is_debited(api, bank, september):
    bank.collect()
    rebill(api, september, grid_fee="2.00")
    assert bank.collect().amounts == ["36.30"]
    assert faults() == []


def test_what_is_at_the_bank_counts_against_all_that_is_owed(api, bank, september):
    bank.collect()
    rebill(api, september, grid_fee="0.00")
    book("N-1001", "50.00")
    assert bank.collect().amounts == ["13.70"]


@pytest.mark.parametrize(
    ("grid_fee", "last_term_changes_by"), [("1.00", "0"), ("2.00", "36.30"), ("0.50", "-18.15")]
)
def test_the_rebill_takes_the_invoices_place_in_a_plan(
    api, bank, september, grid_fee, last_term_changes_by
):
    plan = api.post("/customers/C-1/payment-plans", PLAN, expect=201).json()
    first, second, last = (term["amount"] for term in plan["terms"])
    bank.report(entry(first, batch=bank.collect("2026-11-02").id))
    rebill(api, rebill(api, september), grid_fee=grid_fee)

    nothing_to_collect(api, "2026-11-30")
    file = bank.collect("2026-12-02")
    assert file.amounts == [second]
    bank.report(entry(second, batch=file.id))
    assert bank.collect("2027-01-04").amounts == [
        str(Decimal(last) + Decimal(last_term_changes_by))
    ]


def test_the_rebill_takes_the_invoices_place_in_a_dispute(api, bank, september):
    dispute = {"reason": "Too high", "invoice": september["number"]}
    hold = api.post("/customers/C-1/reminder-holds", dispute, expect=201).json()
    new = rebill(api, september)

    nothing_to_collect(api)
    assert position(api)["disputed"] == new["total"]
    api.post(f"/reminder-holds/{hold['id']}/lift", expect=200)
    assert bank.collect().amounts == [new["total"]]


@pytest.mark.parametrize("paid_first", [True, False])
def test_a_return_opens_the_rebill_and_not_the_canceled_invoice(
    api, bank, september, clock, paid_first
):
    file = bank.collect()
    if paid_first:
        bank.report(entry(september["total"], batch=file.id))
    new = rebill(api, rebill(api, september))
    if not paid_first:
        bank.report(entry(september["total"], batch=file.id))
    send_back(bank, file, "MD06")

    assert (open_amounts(api), faults()) == ({new["number"]: new["total"]}, [])
    assert "was refused" in nothing_to_collect(api)
    clock.advance(timedelta(days=30))
    api.post("/customers/C-1/reminders", expect=201)
    reminder = Mail.objects.get(key__startswith="reminder:").body
    assert (new["number"] in reminder, september["number"] in reminder) == (True, False)


def test_a_transfer_that_names_the_canceled_invoice_pays_the_rebill(api, bank, september):
    book("N-1001", "50.00", on="2026-08-01")
    bank.report(entry(rebill(api, september)["total"], text=september["number"]))
    assert open_amounts(api) == {"N-1001": "50.00"}


def test_nothing_is_refunded_between_a_credit_note_and_its_rebill(api, bank, september):
    bank.report(entry(september["total"], text=september["number"]))
    credit(api, september)

    assert (in_credit(api), position(api)["awaitingRebill"]) == ({}, september["total"])
    refused = api.post("/refunds", {"customers": ["C-1"]}, expect=409).json()
    assert "still to be billed again" in refused["detail"]
    api.patch(f"/connections/{EAN}", {"gridFees": [{"from": "2023-01-01", "perDay": "0"}]})
    bill(api, "2026-10-01")
    assert bank.refund("C-1").amounts == ["36.30"]


def test_a_credited_instalment_awaits_no_rebill(api, bank):
    add_household(api, from_="2026-10-01", instalment="80.00")
    bill(api, "2026-10-01")
    [instalment] = invoices(api)
    bank.report(entry("80.00", text=instalment["number"]))
    credit(api, instalment)
    assert bank.refund("C-1").amounts == ["80.00"]


def test_a_refunded_correction_that_is_credited_is_not_debited_before_its_rebill(
    api, bank, september
):
    bank.report(entry(september["total"], text=september["number"]))
    api.patch(f"/connections/{EAN}", {"gridFees": [{"from": "2023-01-01", "perDay": "0"}]})
    bill(api, "2026-10-01")
    bank.report(entry("-36.30", batch=bank.refund("C-1").id))
    credit(api, invoices(api)[-1])

    nothing_to_collect(api)
    bill(api, "2026-10-01")
    assert (balance(api), open_amounts(api)) == ("0.00", {})


def test_an_upgrade_links_the_credit_notes_that_are_there(api, september):
    credit(api, rebill(api, september))
    linked = list(Cancellation.objects.order_by("pk").values())
    assert [each["awaits_rebill"] for each in linked] == [False, True]

    Cancellation.objects.all().delete()
    migration = import_module("apps.billing.collection.migrations.0006_positions_so_far")
    connection.cursor().execute(migration.CANCELLATIONS)
    assert list(Cancellation.objects.order_by("pk").values()) == linked


def test_a_rebill_that_lands_while_a_position_is_read_frees_no_refund(api, bank, september):
    bank.report(entry(september["total"], text=september["number"]))
    credit(api, september)
    runs = [lambda: bill(api, "2026-10-01")]

    def bill_meanwhile(execute, sql, *rest):
        if "ledger_cancellation" in sql and runs:
            runs.pop()()
        return execute(sql, *rest)

    with connection.execute_wrapper(bill_meanwhile):
        own = queries.position("C-1", today=date(2026, 10, 6))
    assert (own.refundable, runs, balance(api)) == (0, [], "0.00")


def test_the_first_releases_queries_know_that_a_rebill_is_at_the_bank(api, bank, september):
    day = date(2026, 10, 30)

    def found():
        debits = list(due.due_debits(day, today=day))
        return len(items.free_debts()), len(items.debitable(day)), len(debits)

    assert found() == (1, 1, 1)
    bank.collect()
    rebill(api, september)
    assert found() == (0, 0, 0)
