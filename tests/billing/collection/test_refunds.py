from tests.support.bank import entry
from tests.support.contracts import IBAN, add_customer
from tests.support.ledger import balance, book, faults, in_credit


def test_an_approved_refund_pays_what_the_debts_leave_over_in_one_transfer(api, bank, payer):
    add_customer(api, id="C-2")
    for number, amount in enumerate(["-100.00", "-20.00", "45.00"]):
        book(f"N-100{number}", amount)
    book("N-2001", "-10.00", customer="C-2")
    book("N-2002", "10.00", customer="C-2")
    assert in_credit(api) == {"C-1": "-75.00"}
    file = bank.refund("C-1")
    assert (file.amounts, file.texts("CdtrAcct/Id/IBAN")) == (["75.00"], [IBAN])
    assert file.root.nsmap[None].endswith("pain.001.001.09")
    assert (balance(api), in_credit(api)) == ("-75.00", {})
    bank.report(entry("-75.00", batch=file.id))
    assert (balance(api), faults()) == ("0.00", [])
    api.post("/refunds", {"customers": ["C-1"]}, expect=409)


def test_credit_that_is_being_refunded_is_neither_refunded_again_nor_netted(api, bank, payer):
    book("N-1001", "-75.00")
    bank.refund("C-1")
    api.post("/refunds", {"customers": ["C-1"]}, expect=409)
    book("N-1002", "100.00")
    assert bank.collect().amounts == ["100.00"]


def test_a_canceled_refund_frees_the_credit(api, bank, payer):
    book("N-1001", "-75.00")
    api.post(f"/refunds/{bank.refund('C-1').id}/cancel", expect=200)
    assert in_credit(api) == {"C-1": "-75.00"}


def test_a_refund_that_bounces_waits_for_another_account(api, bank, payer):
    book("N-1001", "-75.00")
    [id] = bank.refund("C-1").end_to_end_ids
    bank.report(entry("-75.00", end_to_end_id=id))
    bank.report(entry("75.00", end_to_end_id=id, returned="AC04"))
    assert (in_credit(api), faults()) == ({"C-1": "-75.00"}, [])
    refused = api.post("/refunds", {"customers": ["C-1"]}, expect=409).json()
    assert "no open bank account" in refused["detail"]
    api.post("/customers/C-1/bank-account", {"iban": "NL20INGB0001234567"}, expect=200)
    assert bank.refund("C-1").amounts == ["75.00"]
