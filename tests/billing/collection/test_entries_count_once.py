from dataclasses import replace
from importlib import import_module
from itertools import permutations

import pytest
from django.db import connection

from apps.billing.collection import operations, queries
from apps.billing.collection.models import BankAccount, BankEntry, BankLine, BankStatement
from tests.support.bank import detail, entry, notification, statement
from tests.support.billing import SUPPLIER
from tests.support.contracts import IBAN, add_customer
from tests.support.ledger import balance, book, faults

OTHER_IBAN = "NL20INGB0001234567"

# One payment in three exports, each with the key that the first release's reader gave it.
DETAILED = entry("30.00", reference="R-1", iban=IBAN, text="N-1001")
BARE = entry("30.00", reference="R-1")
UNREFERENCED = entry("30.00", reference="", iban=IBAN, text="N-1001")
KEYS = {
    DETAILED: "75cb7ad37ee7df8db39fb669cbc44457-1",
    BARE: "405d388a5e2b3537c0510e93238e8ca2-1",
    UNREFERENCED: "e3dec1f0fb56e159e891da0df40873b7-1",
}
EARLIER = entry("1.00", on="2026-10-19", reference="R-0")
EARLIER_KEY = "7f9d1bdb004dd5f47886a8ca0a83ffd1-1"


@pytest.fixture(autouse=True)
def invoices(api, bank, payer):
    add_customer(api, id="C-2", iban=OTHER_IBAN)
    book("N-1001", "60.00")
    book("N-1002", "40.00", customer="C-2")
    yield
    assert faults() == []


def balances(api):
    return balance(api), balance(api, "C-2")


def upgrade_with(bank, *statements):
    """Stores these statements' entries as the first release did, and migrates that."""
    for number, (*others, last) in enumerate(statements):
        apart = replace(last, xml=last.xml.replace("R-1", f"APART-{number}"))
        bank.upload(statement(*others, apart, opening="999.00" if others else "1000.00"))
        BankLine.objects.filter(pk=BankLine.objects.latest("pk").pk).update(entry_key=KEYS[last])
        BankLine.objects.filter(amount=EARLIER.amount).update(entry_key=EARLIER_KEY)
        BankEntry.objects.all().delete()
    BankAccount.objects.all().delete()
    with connection.cursor() as cursor:
        cursor.execute(import_module("apps.billing.collection.migrations.0003_entries_so_far").FILL)


@pytest.mark.parametrize("write", [statement, notification])
@pytest.mark.parametrize(("first", "second"), [*permutations(KEYS, 2)], ids=KEYS.get)
def test_an_entry_counts_once_however_each_file_tells_it(api, bank, write, first, second):
    bank.upload(write(first))
    assert bank.upload(statement(EARLIER, second, opening="999.00"))["duplicates"] == 1
    assert (balance(api), BankLine.objects.filter(amount=30).count()) == ("30.00", 1)


@pytest.mark.parametrize("old", KEYS, ids=KEYS.get)
def test_an_entry_of_the_first_release_is_known_after_the_upgrade(api, bank, old):
    upgrade_with(bank, [old])
    assert [account.number for account in BankAccount.objects.all()] == [SUPPLIER["iban"]]
    for xml in [statement(BARE), notification(DETAILED), statement(DETAILED), statement(BARE)]:
        assert bank.upload(xml)["duplicates"] == 1
    assert balance(api) == "30.00"


def test_an_entry_of_the_first_release_is_still_known_once_it_has_taken_details(api, bank):
    upgrade_with(bank, [BARE])
    for xml in [notification(UNREFERENCED), statement(BARE), statement(DETAILED)]:
        assert bank.upload(xml)["duplicates"] == 1
    assert balance(api) == "30.00"


def test_a_lump_of_the_first_release_is_still_known_once_it_has_been_split(api, bank):
    upgrade_with(bank, [BARE])
    parts = [entry(each, reference="R-1", iban=IBAN, text="N-1001") for each in ("10.00", "20.00")]
    bank.upload(notification(*parts))
    assert bank.upload(statement(BARE))["duplicates"] == 1
    assert (balance(api), queries.unmatched_lines().count()) == ("30.00", 0)


def test_an_equal_payment_is_not_taken_for_one_of_the_first_release(api, bank):
    upgrade_with(bank, [DETAILED])
    bank.upload(notification(entry("30.00", reference="R-2", iban=IBAN, text="N-1001")))
    assert balance(api) == "0.00"


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("repair", ["button", "reversal"])
def test_the_audit_finds_what_the_first_release_booked_twice_and_staff_repair_it(
    api, bank, staff, repair, hidden
):
    def book_the_difference():
        if hidden:
            operations.book_difference(SUPPLIER["iban"], reason="?", today=second.booked_on)

    upgrade_with(bank, [DETAILED], [EARLIER, BARE])
    first, second = BankLine.objects.filter(amount=30).order_by("pk")
    api.post(f"/bank-transactions/{second.pk}/assign", {"customer": "C-1"}, expect=200)
    book_the_difference()
    assert f"booked twice: as bank transaction {first.pk} of" in faults()[-1]

    if repair == "button":
        staff.post(f"/admin/collection/bankline/{second.pk}/do/remove_repeat/", {"_confirmed": 1})
    else:
        api.post(f"/bank-statements/{second.statement_id}/reverse", {"reason": "Twice"}, expect=200)
    assert bank.upload(statement(EARLIER, BARE, opening="999.00"))["entries"] == 2
    assert BankEntry.objects.count() == 2
    book_the_difference()

    assert balance(api) == "30.00"
    with pytest.raises(operations.reversal.NotBookedTwice):
        operations.remove_repeat(first, today=first.booked_on)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"reference": "A"}, {"reference": "B"}),
        ({"reference": "A", "end_to_end_id": "RENT"}, {"reference": "B", "end_to_end_id": "RENT"}),
        ({"reference": "A", "iban": IBAN}, {"reference": "A", "iban": OTHER_IBAN}),
        ({"reference": "A", "text": "N-1001 a"}, {"reference": "A", "text": "N-1001 b"}),
        ({"reference": ""}, {"reference": ""}),
        ({"reference": "NONREF"}, {"reference": "NONREF"}),
    ],
)
def test_equal_payments_in_two_statements_of_one_day_both_count(api, bank, one, other):
    entries = [entry("30.00", **{"text": "N-1001"} | each) for each in (one, other)]
    files = [statement(entries[1], opening="1030.00"), statement(entries[0]), statement(*entries)]
    assert [bank.upload(xml)["duplicates"] for xml in files * 2] == [0, 0, 2, 1, 1, 2]
    assert balance(api) == "0.00"


def test_a_statement_adds_the_equal_payment_that_no_notification_showed(api, bank):
    bank.upload(notification(UNREFERENCED))
    bank.upload(statement(UNREFERENCED, UNREFERENCED))
    assert balance(api) == "0.00"


def test_notifications_before_and_after_the_statements_upset_no_balance(bank):
    bank.upload(notification(entry("5.00", on="2026-10-01"), entry("7.00", on="2026-10-20")))
    assert bank.upload(statement(EARLIER, entry("2.00")))["warnings"] == []


def batch_told_twice(bank, shape):
    """A collection as one entry of a camt.053 without details, and the camt.054s that have them."""
    file = bank.collect()
    debits = list(zip(file.amounts, file.end_to_end_ids, strict=True))
    details = [detail(amount, end_to_end_id=id) for amount, id in debits]
    lump = entry("100.00", reference="B-1", batch=file.id if "batch id" in shape else "")
    if "message id" in shape:
        pointer = "<AddtlInfInd><MsgId>NOTE-1</MsgId></AddtlInfInd><NtryDtls>"
        lump = replace(lump, xml=lump.xml.replace("<NtryDtls>", pointer))
    tie = {"batch": file.id} if "batch id" in shape else {}
    tie |= {"reference": "B-1"} if "reference" in shape else {}
    if shape.startswith("whole"):
        return statement(lump), [notification(entry("100.00", details=details, **tie))]
    parts = [entry(amount, end_to_end_id=id, **tie) for amount, id in debits]
    if shape.startswith("split"):
        return statement(lump), [notification(*parts)]
    return statement(lump), [notification(part, id=f"NOTE-{n}") for n, part in enumerate(parts)]


@pytest.mark.parametrize("place", [0, 1, 2], ids=["statement first", "second", "last"])
@pytest.mark.parametrize(
    "shape",
    [
        "whole, by reference",
        "whole, by batch id",
        "whole, by message id",
        "split, by batch id",
        "split, by message id",
        "two files, by batch id",
        "two files, by reference",
    ],
)
def test_a_batch_and_its_details_in_a_notification_count_once_in_any_order(api, bank, shape, place):
    xml, files = batch_told_twice(bank, shape)
    files.insert(place, xml)
    for file in files:
        bank.upload(file)
    assert (balances(api), faults()) == (("0.00", "0.00"), [])
    for file in files:
        outcome = bank.upload(file)
        assert outcome["duplicates"] == outcome["entries"]
    assert not queries.unmatched_lines()
    for each in BankStatement.objects.all():
        api.post(f"/bank-statements/{each.pk}/reverse", {"reason": "Test"}, expect=200)
    assert balances(api) == ("60.00", "40.00")
