import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.billing.collection.models import BankStatement
from apps.contracts.models import Mandate
from kestrel.mail.models import Mail
from tests.support.bank import detail, entry, status_report
from tests.support.ledger import balance, book, faults, open_amounts


@pytest.fixture(autouse=True)
def invoice(bank, payer):
    book("N-1001", "30.00")
    yield
    assert faults() == []


def bounce(bank, code):
    file = bank.collect()
    bank.report(entry("30.00", batch=file.id))
    return bank.report(entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned=code))


def test_a_reversal_takes_the_money_back_and_opens_the_invoice_with_the_reason(api, bank):
    outcome = bounce(bank, "MD06")
    assert (outcome["debit"], outcome["matched"]) == ("30.00", 1)
    assert open_amounts(api) == {"N-1001": "30.00"}
    lines = api.get("/customers/C-1/statement").json()["items"]
    assert [(line["kind"], line["amount"], line["balance"]) for line in lines] == [
        ("invoice", "30.00", "30.00"),
        ("payment", "-30.00", "0.00"),
        ("return", "30.00", "30.00"),
    ]
    assert lines[2]["description"] == "Taken back by the account holder (MD06)"


@pytest.mark.parametrize("code", ["AC04", "MD01"])
def test_a_closed_account_or_a_missing_mandate_stops_further_debits(api, bank, code):
    bounce(bank, code)
    book("N-1002", "10.00")
    api.post("/collections", {"collectOn": "2026-10-27"}, expect=409)
    assert code in Mandate.objects.get().end_reason


def test_a_return_leaves_an_account_that_was_given_since_alone(api, bank):
    file = bank.collect()
    api.post("/customers/C-1/bank-account", {"iban": "NL20INGB0001234567"}, expect=200)
    returned = entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned="AC04")
    bank.report(entry("30.00", batch=file.id), returned)
    assert bank.collect().amounts == ["30.00"]


def test_an_invoice_is_debited_three_times_at_most(api, bank):
    for _ in range(3):
        bounce(bank, "AM04")
    api.post("/collections", {"collectOn": "2026-10-27"}, expect=409)
    assert balance(api) == "30.00"


@pytest.mark.parametrize("together", [True, False])
def test_a_return_may_come_before_its_batch(api, bank, together):
    book("N-1002", "70.00")
    file = bank.collect()
    entries = [
        entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned="AM04"),
        entry("100.00", batch=file.id),
    ]
    for some in [entries] if together else [entries[:1], entries[1:]]:
        assert bank.report(*some)["unmatched"] == 0
    assert (balance(api), open_amounts(api)) == ("30.00", {"N-1001": "30.00"})


def test_a_second_return_of_one_debit_waits_for_staff(api, bank):
    file = bank.collect()
    returns = [
        entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned="AM04") for _ in range(2)
    ]
    assert bank.report(entry("30.00", batch=file.id), *returns)["unmatched"] == 1
    assert balance(api) == "30.00"


def test_the_banks_charge_on_a_return_is_not_put_on_the_customer(api, bank):
    file = bank.collect()
    returned = detail("-30.00", end_to_end_id=file.end_to_end_ids[0], returned="AM04")
    bank.report(entry("30.00", batch=file.id), entry("-33.00", details=[returned]))
    assert balance(api) == "30.00"


@pytest.mark.parametrize("by_debit", [True, False])
def test_a_return_that_only_names_the_invoice_opens_it(api, bank, by_debit):
    paid = {"batch": bank.collect().id} if by_debit else {"text": "N-1001"}
    bank.report(entry("30.00", **paid))
    bank.report(entry("-30.00", text="Invoice N-1001", returned="MD06"))
    assert open_amounts(api) == {"N-1001": "30.00"}


def test_a_return_also_opens_what_its_money_had_gone_on_to_pay(api, bank):
    file = bank.collect()
    bank.report(entry("30.00", text="N-1001"))
    bank.report(entry("30.00", batch=file.id))
    book("N-1002", "50.00")
    bank.report(entry("20.00", batch=bank.collect().id))
    bank.report(entry("-30.00", end_to_end_id=file.end_to_end_ids[0], returned="MD06"))
    assert (balance(api), open_amounts(api)) == ("30.00", {"N-1002": "30.00"})


def test_a_recalled_transfer_is_told_with_what_is_open_and_how_to_pay(bank):
    Mandate.objects.update(ended_on="2026-10-01")
    bank.report(entry("30.00", text="N-1001"))
    bank.report(entry("-30.00", text="N-1001", returned="FOCR"))
    mail = Mail.objects.get(key__startswith="return:")
    assert mail.subject == "Your payment of €30.00 was taken back"
    assert "€30.00 of invoice N-1001 is still open. Please transfer €30.00" in mail.body


def test_a_rejected_debit_is_not_back_at_the_bank_when_its_batch_is_reversed(api, bank):
    file = bank.collect()
    bank.upload(status_report(file.id, orders={file.end_to_end_ids[0]: "AM04"}))
    assert bank.report(entry("30.00", batch=file.id))["matched"] == 1
    statement = BankStatement.objects.get()
    api.post(f"/bank-statements/{statement.pk}/reverse", {"reason": "Wrong"}, expect=200)
    assert bank.collect().amounts == ["30.00"]


def test_more_returns_with_charges_take_no_more_queries(api, bank):
    for number in range(7):
        book(f"N-200{number}", "30.00")
    file, counts = bank.collect(), []
    bank.report(entry("240.00", batch=file.id))
    for ids in (file.end_to_end_ids[:1], file.end_to_end_ids[1:3], file.end_to_end_ids[3:]):
        with CaptureQueriesContext(connection) as asked:
            bank.report(*(entry("-32.50", end_to_end_id=id, returned="AM04") for id in ids))
        counts.append(len(asked))
    assert (counts[1], balance(api)) == (counts[2], "240.00")
