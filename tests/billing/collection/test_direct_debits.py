import re
from datetime import date
from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection
from django.test.utils import CaptureQueriesContext
from lxml import etree

from apps.billing.collection import operations, queries, tasks
from apps.billing.collection.models import Order
from apps.billing.ledger.operations import post
from apps.contracts.models import Mandate
from tests.support.bank import entry
from tests.support.contracts import IBAN, add_customer
from tests.support.database import at_once
from tests.support.ledger import balance, book, invoice_entry

OTHER_IBAN = "NL20INGB0001234567"


def refusal(api, on="2026-10-20"):
    return api.post("/collections", {"collectOn": on}, expect=409).json()["detail"]


def test_each_due_invoice_is_debited_and_nothing_is_booked_yet(api, bank, payer):
    book("N-1001", "121.00")
    book("N-1002", "0.05")
    file = bank.collect()
    assert file.amounts == ["121.00", "0.05"]
    assert file.texts("Ustrd") == ["Invoice N-1001", "Invoice N-1002"]
    assert file.texts("CtrlSum") == ["121.05", "121.05"]
    assert file.texts("DbtrAcct/Id/IBAN") == [IBAN, IBAN]
    assert file.texts("MndtId") == [Mandate.objects.get().reference] * 2
    assert balance(api) == "121.05"


def test_the_file_fits_the_schema_and_sepas_character_set(api, bank, reference):
    add_customer(api, id="C_" + "9" * 40, name="Zoë Müller & Zn <b>" + "Ø" * 80)
    book("N_1001", "121.00", customer="C_" + "9" * 40)
    Mandate.objects.update(reference="M_1")
    file = bank.collect()
    etree.XMLSchema(file=reference / "data/schemas/pain.008.001.08.xsd").assertValid(file.root)
    assert file.texts("Dbtr/Nm")[0].startswith("Zoe Muller + Zn b OOO")
    assert re.fullmatch(r"[A-Za-z0-9/?:().,'+\s-]+", "".join(file.root.itertext()))


def test_an_invoice_waits_for_its_due_date_and_for_its_notice(api, bank, payer, settings):
    book("N-1001", "10.00", on="2026-10-06", due_on=date(2026, 10, 8))
    book("N-1002", "20.00", on="2026-10-01", due_on=date(2026, 10, 30))
    assert "N-1001 is due, with enough notice, on 2026-10-20" in refusal(api, "2026-10-19")
    settings.KESTREL_DEBIT_NOTICE_DAYS = 5
    assert bank.collect("2026-10-19").amounts == ["10.00"]


@pytest.mark.parametrize(
    ("asked", "collected"),
    [
        ("2026-10-06", "2026-10-07"),
        ("2026-10-24", "2026-10-26"),
        ("2026-12-25", "2026-12-28"),
        ("2027-03-26", "2027-03-30"),
        ("2027-04-27", "2027-04-27"),
    ],
)
def test_a_collection_falls_on_a_bank_business_day_after_today(bank, payer, asked, collected):
    book("N-1001", "10.00", on="2026-09-01")
    assert bank.collect(asked).texts("ReqdColltnDt") == [collected]


def test_a_collection_cannot_lie_in_the_past(api, bank):
    answer = api.post("/collections", {"collectOn": "2026-10-05"}, expect=422)
    assert answer.json()["code"] == "date_out_of_reach"


def test_a_collection_needs_the_suppliers_bank_details(api, payer):
    book("N-1001", "10.00")
    assert refusal(api) == "Set the supplier's IBAN first."


def test_credit_is_netted_first(bank, payer):
    book("N-1001", "50.00")
    book("N-1002", "121.00")
    book("N-1003", "-60.00")
    assert bank.collect().amounts == ["111.00"]


def test_without_a_mandate_nothing_is_debited(api, bank):
    add_customer(api, iban=..., mandateSignedOn=...)
    book("N-1001", "10.00")
    assert "mandate is missing" in refusal(api)


def test_a_mandate_lapses_after_36_months_unused(api, bank):
    add_customer(api, mandateSignedOn="2020-01-01")
    book("N-1001", "10.00")
    assert "lapsed" in refusal(api)
    Mandate.objects.update(last_used_on="2023-10-20")
    assert "lapsed" in refusal(api)
    Mandate.objects.update(last_used_on="2023-10-21")
    api.post(f"/collections/{bank.collect().id}/sent", expect=200)
    assert Mandate.objects.get().last_used_on == date(2026, 10, 20)


def test_the_next_collection_uses_a_new_bank_account(api, bank, payer):
    book("N-1001", "10.00")
    api.post("/customers/C-1/bank-account", {"iban": OTHER_IBAN}, expect=200)
    assert bank.collect().texts("DbtrAcct/Id/IBAN") == [OTHER_IBAN]


def test_no_invoice_is_in_two_open_collections(api, bank, payer):
    book("N-1001", "10.00")
    first = bank.collect()
    assert first.id in refusal(api)
    copy = Order.objects.get()
    copy.id = "another"
    with pytest.raises(IntegrityError, match="one_pending_debit_per_item"):
        copy.save()


def test_a_canceled_collection_frees_its_invoices_and_gives_no_file(api, bank, payer):
    book("N-1001", "10.00")
    first = bank.collect()
    api.post(f"/collections/{first.id}/cancel", expect=200)
    api.get(f"/collections/{first.id}/pain008", expect=409)
    assert Mandate.objects.get().last_used_on is None
    assert bank.collect().amounts == ["10.00"]


def test_a_collection_that_was_sent_or_booked_cannot_be_canceled(api, bank, payer):
    book("N-1001", "10.00")
    sent = bank.collect()
    api.post(f"/collections/{sent.id}/sent", expect=200)
    book("N-1002", "20.00")
    booked = bank.collect()
    bank.report(entry("20.00", batch=booked.id))
    for file in (sent, booked):
        api.post(f"/collections/{file.id}/cancel", expect=409)


def test_the_collection_task_delivered_twice_makes_one_direct_debit(bank, payer, settings):
    book("N-1001", "10.00", on="2026-09-01")
    tasks.collect_what_is_due()
    assert not Order.objects.exists()
    settings.KESTREL_COLLECT_ON_SCHEDULE = True
    at_once(tasks.collect_what_is_due, tasks.collect_what_is_due)
    tasks.collect_what_is_due()
    assert Order.objects.get().amount == 10


def test_what_does_not_fit_in_a_file_goes_into_the_next(bank, payer, settings):
    settings.KESTREL_DEBITS_PER_FILE = 2
    post([invoice_entry(f"N-100{n}", n) for n in (1, 2, 3)])
    assert [bank.collect().amounts for _ in range(2)] == [["1.00", "2.00"], ["3.00"]]


def test_a_taken_over_item_is_debited_and_cannot_be_taken_over_twice(bank, payer):
    item = operations.TakenOverItem(
        customer_id="C-1", reference="OLD-77", amount=Decimal("42.50"), due_on=date(2026, 10, 10)
    )
    operations.take_over_items([item], today=date(2026, 10, 6))
    with pytest.raises(operations.adjustments.AlreadyTakenOver):
        operations.take_over_items([item], today=date(2026, 10, 6))
    assert bank.collect("2026-10-12").texts("Ustrd") == ["Invoice OLD-77"]


def test_the_next_payment_is_what_falls_due_first_less_any_credit(bank, payer):
    today = date(2026, 10, 6)
    assert queries.next_payment("C-1", today=today) is None
    book("N-1001", "20.00", on="2026-10-01")
    book("N-1002", "100.00", on="2026-10-03")
    book("N-1003", "-30.00")
    assert queries.next_payment("C-1", today=today) == queries.NextPayment(
        date(2026, 10, 19), Decimal(90), by_debit=True
    )
    bank.collect("2026-10-22")
    assert queries.next_payment("C-1", today=today).due_on == date(2026, 10, 22)


def test_collecting_and_booking_take_no_more_queries_for_more_customers(api, bank):
    def queries_for(numbers):
        for n in numbers:
            add_customer(api, id=f"C-{n}")
            book(f"N-{n}000", "10.00", customer=f"C-{n}")
            book(f"N-{n}001", "-1.00", customer=f"C-{n}")
        with CaptureQueriesContext(connection) as captured:
            assert bank.report(entry(9 * len(numbers), batch=bank.collect().id))["matched"] == 1
        return len(captured)

    assert queries_for(range(2)) >= queries_for(range(2, 12))


def test_the_command_writes_the_file_or_collects_nothing(bank, payer, tmp_path):
    book("N-1001", "10.00")
    with pytest.raises(CommandError, match="cannot be written"):
        call_command("collect", "--on=2026-10-20", f"--folder={tmp_path}/missing")
    call_command("collect", "--on=2026-10-20", f"--folder={tmp_path}")
    [file] = tmp_path.iterdir()
    assert Order.objects.get().id in file.read_text()
