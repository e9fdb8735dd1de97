"""Faults as an earlier release wrote them: the audit finds each, and the runbook mends it."""

from datetime import date
from decimal import Decimal

import pytest
from django.utils import timezone

from apps.billing.collection.models import Batch, Order
from apps.billing.collection.operations.batches import create_batch
from apps.billing.ledger import operations as ledger
from apps.billing.ledger.models import Cancellation, Item, Kind, Role
from apps.contracts.models import Customer, Mandate
from tests.support.bank import entry
from tests.support.contracts import IBAN
from tests.support.ledger import balance, book, faults, in_credit, open_amounts

DAY = date(2026, 10, 6)


@pytest.fixture
def invoice(bank, payer):
    return book("N-1001", "535.80")


def rebill():
    note = book("N-1002", "-535.80", kind=Kind.CREDIT_NOTE, cancels="N-1001")
    return note, book("N-1003", "535.80")


def unchecked_file(kind, amount, **order):
    orders = [Order(customer=Customer.objects.get(), iban=IBAN, amount=Decimal(amount), **order)]
    return create_batch(kind, orders, on=date(2026, 10, 20), now=timezone.now())


def unchecked_entry(kind, amount):
    postings = ledger.transfer(Decimal(amount), debit=Role.RECEIVABLES, credit=Role.OTHER_BANK)
    new = ledger.NewEntry(kind=kind, dated_on=DAY, customer_id="C-1", postings=postings)
    return ledger.post([new])[0]


@pytest.mark.parametrize("carried_out", [False, True])
def test_more_at_the_bank_than_is_owed(api, bank, invoice, carried_out):
    first = bank.collect()
    item = Item.objects.get(pk=rebill()[1])
    second = unchecked_file(
        Batch.Kind.COLLECTION, "535.80", item=item, mandate=Mandate.objects.get()
    )
    [fault] = faults()
    assert fault.startswith("Customer C-1 has 535.80 more at the bank than is owed")

    if carried_out:
        bank.report(entry("535.80", batch=first.id), entry("535.80", batch=second.id))
        assert bank.refund("C-1").amounts == ["535.80"]
    else:
        api.post(f"/collections/{second.id}/cancel", expect=200)
    assert faults() == []


def test_a_rebill_at_the_bank_when_the_first_debit_has_been_paid(api, bank, invoice):
    bank.collect()
    Order.objects.update(status="paid", paid_by=unchecked_entry(Kind.PAYMENT, "-535.80"))
    item = Item.objects.get(pk=rebill()[1])
    Cancellation.objects.update(rebill=item)
    second = unchecked_file(
        Batch.Kind.COLLECTION, "535.80", item=item, mandate=Mandate.objects.get()
    )
    api.post(f"/collections/{second.id}/sent", expect=200)
    [fault] = faults()
    assert fault.startswith("Customer C-1 has 535.80 more at the bank than is owed")


def test_a_transfer_beside_a_debit_is_a_fault_only_while_the_file_can_be_stopped(
    api, bank, invoice
):
    file = bank.collect()
    bank.report(entry("535.80", text="N-1001"))
    assert len(faults()) == 1
    api.post(f"/collections/{file.id}/sent", expect=200)
    assert faults() == []
    bank.report(entry("535.80", batch=file.id))
    assert bank.refund("C-1").amounts == ["535.80"]


def test_a_canceled_invoice_that_is_open(api, invoice):
    ledger.clear([(invoice, payment := unchecked_entry(Kind.PAYMENT, "-535.80"))], on=DAY)
    ledger.clear([rebill()], on=DAY)
    ledger.undo_clearings([payment], on=DAY)
    ledger.clear([(payment, unchecked_entry(Kind.RETURN, "535.80"))], on=DAY)
    assert faults() == ["Invoice N-1001 of customer C-1 is canceled, but 535.80 of it is open."]

    api.post("/customers/C-1/set-off", expect=200)
    assert (open_amounts(api), faults()) == ({"N-1003": "535.80"}, [])


@pytest.mark.parametrize("carried_out", [False, True])
def test_a_refund_of_a_write_off(api, bank, invoice, carried_out):
    ledger.clear([(invoice, write_off := unchecked_entry(Kind.WRITE_OFF, "-535.80"))], on=DAY)
    unchecked_entry(Kind.PAYMENT, "-137.12")
    assert in_credit(api) == {}
    file = unchecked_file(Batch.Kind.REFUNDS, "137.12")
    if carried_out:
        bank.report(entry("-137.12", batch=file.id))
    [fault] = faults()
    assert fault.endswith("pays 137.12 to customer C-1, of whose debt 535.80 had been written off.")

    if carried_out:
        api.post("/customers/C-1/reversals", {"entry": write_off, "reason": "Refunded"}, expect=201)
        assert open_amounts(api) == {"N-1001": "535.80"}
        api.post("/customers/C-1/write-offs", {"reason": "Gone"}, expect=201)
    else:
        api.post(f"/refunds/{file.id}/cancel", expect=200)
        api.post("/customers/C-1/set-off", expect=200)
    assert (balance(api), faults()) == ("0.00", [])
