"""Goodwill and write-offs, and what happens when money comes after all."""

import pytest
from django.db.models import Sum

from apps.billing.collection.models import BankLine
from apps.billing.ledger.models import Kind, Posting
from tests.support.bank import entry
from tests.support.forms import OpenForm
from tests.support.ledger import balance, book, faults, in_credit, open_amounts, position


@pytest.fixture(autouse=True)
def invoice(bank, payer):
    book("N-1001", "270.25")
    yield
    assert faults() == []


def write_off(api, **more):
    api.post("/customers/C-1/write-offs", {"reason": "Gone"} | more, expect=201)
    return last_line(api)


def last_line(api):
    return max(line["id"] for line in api.get("/customers/C-1/statement").json()["items"])


def take_back(api, line, expect=201):
    api.post("/customers/C-1/reversals", {"entry": line, "reason": "A slip"}, expect=expect)


def booked(*roles):
    sums = dict(Posting.objects.values_list("role").annotate(Sum("amount")))
    return [str(sums.get(role, "0.00")) for role in roles]


def test_a_write_off_takes_back_the_vat_of_its_invoice(api):
    write_off(api, amount="121.00")
    assert booked("write_offs", "vat") == ["100.00", "-25.90"]
    [row] = api.get("/reports/vat", {"from": "2026-10-01", "to": "2026-11-01"}).json()["items"]
    assert (row["base"], row["vat"]) == ("123.35", "25.90")


def test_money_that_comes_after_all_recovers_the_write_off_first(api, bank):
    write_off(api)
    bank.report(entry("137.12", text="N-1001"))
    assert (balance(api), in_credit(api), position(api)["writtenOff"]) == ("0.00", {}, "133.13")
    bank.report(entry("143.13", text="N-1001"))
    assert in_credit(api) == {"C-1": "-10.00"}
    assert booked("write_offs", "vat") == ["0.00", "-46.90"]


def test_other_credit_pays_open_debts_and_then_recovers_the_write_off(api, bank):
    write_off(api)
    book("N-1002", "20.00")
    book("N-1003", "-50.00")
    assert in_credit(api) == {}
    api.post("/refunds", {"customers": ["C-1"]}, expect=409)
    after = api.post("/customers/C-1/set-off", expect=200).json()
    assert (after["owed"], after["writtenOff"]) == ("0.00", "240.25")


def test_crediting_a_written_off_invoice_takes_the_write_off_back(api):
    write_off(api)
    book("N-1002", "-270.25", kind=Kind.CREDIT_NOTE, cancels="N-1001")
    assert (balance(api), in_credit(api)) == ("0.00", {})
    assert booked("write_offs", "vat") == ["0.00", "0.00"]


def test_a_recovery_that_was_somebody_elses_money_is_written_off_again(api, bank):
    write_off(api)
    bank.report(entry("137.12", text="N-1001"))
    path = f"/bank-transactions/{BankLine.objects.get().pk}/unassign"
    api.post(path, {"reason": "Wrong customer"}, expect=200)
    assert (balance(api), position(api)["writtenOff"]) == ("0.00", "270.25")


def test_what_stands_of_a_write_off_can_be_taken_back_once(api, bank):
    line = write_off(api)
    bank.report(entry("137.12", text="N-1001"))
    take_back(api, line)
    take_back(api, line, expect=409)
    assert bank.collect().amounts == ["133.13"]
    assert booked("write_offs", "vat") == ["0.00", "-46.90"]


@pytest.mark.parametrize(
    ("with_vat", "expected"), [(True, ["100.00", "-25.90"]), (False, ["121.00", "-46.90"])]
)
def test_goodwill_carries_vat_and_can_be_taken_back(api, staff, with_vat, expected):
    body = {"amount": "121.00", "reason": "Late bill", "withVat": with_vat}
    api.post("/customers/C-1/goodwill", body, expect=201)
    assert booked("goodwill", "vat") == expected

    form = OpenForm(staff, "/admin/collection/debtor/C-1/do/reverse/")
    assert "Goodwill of 6 October 2026: €121.00. Late bill" in form.text
    assert form.send(reason="Wrong customer").status_code == 302
    assert (open_amounts(api), booked("goodwill", "vat")) == (
        {"N-1001": "270.25"},
        ["0.00", "-46.90"],
    )


def test_an_invoice_or_another_customers_entry_cannot_be_taken_back(api):
    take_back(api, last_line(api), expect=409)
    take_back(api, 2**70, expect=409)


def test_goodwill_is_not_refunded_while_a_disputed_invoice_is_owed(api):
    api.post("/customers/C-1/reminder-holds", {"reason": "?", "invoice": "N-1001"}, expect=201)
    api.post("/customers/C-1/goodwill", {"amount": "20.00", "reason": "Sorry"}, expect=201)
    assert in_credit(api) == {}
    refused = api.post("/refunds", {"customers": ["C-1"]}, expect=409).json()
    assert "owes 250.25" in refused["detail"]
    [row] = api.get("/reports/receivables", {"from": "2026-10-01", "to": "2026-11-01"}).json()[
        "items"
    ]
    assert (row["owed"], row["disputed"], row["refundable"]) == ("250.25", "270.25", "0.00")


def test_what_is_at_the_bank_cannot_be_written_off(api, bank):
    bank.collect()
    api.post("/customers/C-1/write-offs", {"reason": "Gone"}, expect=409)
