import pytest

from tests.support.bank import detail, entry
from tests.support.contracts import IBAN, add_customer
from tests.support.ledger import balance, book, faults, open_amounts


@pytest.fixture(autouse=True)
def two_invoices(api, bank, payer):
    add_customer(api, id="C-2", iban="NL20INGB0001234567")
    book("2026-000101", "60.00")
    book("2026-000102", "40.00", customer="C-2")
    yield
    assert faults() == []


def balances(api):
    return balance(api), balance(api, "C-2")


def queue(api):
    return api.get("/bank-transactions", {"match": "unmatched"}).json()["items"]


def test_each_detail_of_a_batch_pays_its_own_amount(api, bank):
    file = bank.collect()
    details = [
        detail(amount, end_to_end_id=id)
        for amount, id in zip(["60.00", "40.00"], file.end_to_end_ids, strict=True)
    ]
    outcome = bank.report(entry("100.00", batch=file.id, details=details))
    assert (outcome["entries"], outcome["matched"], outcome["credit"]) == (1, 1, "100.00")
    assert balances(api) == ("0.00", "0.00")
    debits = api.get(f"/collections/{file.id}/debits").json()["items"]
    assert [debit["status"] for debit in debits] == ["paid", "paid"]


def test_a_batch_without_details_pays_all_its_debits(api, bank):
    bank.report(entry("100.00", batch=bank.collect().id))
    assert balances(api) == ("0.00", "0.00")


def test_a_batch_of_another_total_is_not_guessed_at(api, bank):
    assert bank.report(entry("60.00", batch=bank.collect().id))["unmatched"] == 1
    assert balances(api) == ("60.00", "40.00")


def test_details_without_end_to_end_ids_settle_their_debits_by_account_or_number(api, bank):
    file = bank.collect()
    details = [detail("60.00", iban=IBAN), detail("40.00", text="Invoice 2026-000102")]
    bank.report(entry("100.00", batch=file.id, details=details))
    debits = api.get(f"/collections/{file.id}/debits").json()["items"]
    assert [debit["status"] for debit in debits] == ["paid", "paid"]


def test_what_the_details_leave_unexplained_waits_for_staff(api, bank):
    file = bank.collect()
    details = [
        detail(amount, end_to_end_id=id)
        for amount, id in zip(file.amounts, file.end_to_end_ids, strict=True)
    ]
    assert bank.report(entry("99.70", batch=file.id, details=details))["unmatched"] == 1
    assert balances(api) == ("0.00", "0.00")
    assert [line["amount"] for line in queue(api)] == ["-0.30"]


@pytest.mark.parametrize(
    "text", ["2026-000101", "factuur nr2026 000101, oktober", "Betaling 2026000101.", "2026/000101"]
)
def test_a_transfer_is_matched_by_the_invoice_number_as_people_type_it(api, bank, text):
    bank.report(entry("60.00", text=text))
    assert balances(api) == ("0.00", "40.00")


@pytest.mark.parametrize("text", ["2026-0001011", "12026-000101", "2026-000101 2026-000102"])
def test_a_longer_number_or_those_of_two_customers_match_nothing(bank, text):
    assert bank.report(entry("60.00", text=text))["unmatched"] == 1


def test_the_invoice_number_goes_before_the_payers_account(api, bank):
    book("2026-000103", "40.00")
    bank.report(entry("40.00", text="2026-000102", iban=IBAN))
    assert balances(api) == ("100.00", "0.00")


def test_a_part_payment_leaves_the_rest_to_be_collected(bank):
    bank.report(entry("25.00", text="2026-000101"))
    assert bank.collect().amounts == ["35.00", "40.00"]


def test_an_overpayment_is_credit_for_the_next_invoice(api, bank):
    bank.report(entry("75.00", text="2026-000101"))
    assert balance(api) == "-15.00"
    book("2026-000103", "50.00")
    assert bank.collect().amounts == ["40.00", "35.00"]


def test_one_transfer_pays_the_invoices_that_it_names(api, bank):
    book("2026-000103", "10.00")
    book("2026-000104", "20.00")
    bank.report(entry("30.00", text="2026-000103 en 2026-000104"))
    assert open_amounts(api) == {"2026-000101": "60.00"}


def test_a_transfer_without_a_number_is_matched_by_account_and_amount(api, bank):
    book("2026-000103", "60.00")
    book("2026-000104", "60.00")
    outcome = bank.report(*(entry(amount, iban=IBAN) for amount in ["60.00", "60.00", "61.00"]))
    assert (outcome["matched"], outcome["unmatched"]) == (2, 1)
    assert open_amounts(api) == {"2026-000104": "60.00"}


def test_an_account_and_amount_that_fit_two_customers_wait_for_staff(api, bank):
    add_customer(api, id="C-3", iban=IBAN)
    book("2026-000103", "60.00", customer="C-3")
    assert bank.report(entry("60.00", iban=IBAN))["unmatched"] == 1


def test_staff_assign_what_did_not_match_and_can_take_that_back(api, bank):
    bank.report(entry("40.00", text="energy"))
    path = f"/bank-transactions/{queue(api)[0]['id']}"
    api.post(f"{path}/assign", {"customer": "C-1", "invoice": "2026-000102"}, expect=422)
    api.post(f"{path}/assign", {"customer": "C-1"}, expect=200)
    api.post(f"{path}/assign", {"customer": "C-2"}, expect=409)
    assert balances(api) == ("20.00", "40.00")
    api.post(f"{path}/unassign", {"reason": "Another customer's payment"}, expect=200)
    assert open_amounts(api) == {"2026-000101": "60.00"}
    api.post(f"{path}/assign", {"customer": "C-2", "invoice": "2026-000102"}, expect=200)
    assert (balances(api), queue(api)) == (("60.00", "0.00"), [])


def test_staff_set_aside_what_is_no_customers(api, bank):
    bank.report(entry("-12.50", text="Account fee"))
    path = f"/bank-transactions/{queue(api)[0]['id']}"
    api.post(f"{path}/set-aside", {"reason": "Bank charges"}, expect=200)
    assert (queue(api), faults()) == ([], [])
    api.post(f"{path}/unassign", {"reason": "By mistake"}, expect=200)
    assert len(queue(api)) == 1
