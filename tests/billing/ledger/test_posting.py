from datetime import date
from decimal import Decimal

import pytest
from django.db import DatabaseError, IntegrityError, connection
from django.test.utils import CaptureQueriesContext

from apps.billing.ledger import queries
from apps.billing.ledger.models import Entry, Item, Kind, Posting, Role
from apps.billing.ledger.operations import NewEntry, NewPosting, post
from tests.support.ledger import book, invoice_entry


def test_an_invoice_shows_in_the_balance_at_once(api, payer):
    assert api.get("/customers/C-1/balance").json() == {"balance": "0.00"}
    book("N-1001", "121.00")
    assert api.get("/customers/C-1/balance").json() == {"balance": "121.00"}


def test_an_unknown_customer_has_no_balance(api):
    api.get("/customers/C-9/balance", expect=404)


def test_a_thousand_entries_take_as_many_statements_as_one(payer):
    with CaptureQueriesContext(connection) as one:
        post([invoice_entry("N-0", "1.00")])
    with CaptureQueriesContext(connection) as many:
        ids = post([invoice_entry(f"N-{n}", "1.00") for n in range(1, 1001)])
    assert len(many) == len(one)
    assert Entry.objects.get(pk=ids[499]).reference == "N-500"
    assert queries.balance("C-1") == 1001


@pytest.mark.parametrize("texts", [["null", "NULL", "", "{a,b}", "%s é"], ['"a"', "b\\", "c\nd"]])
def test_each_entry_keeps_its_own_words_and_postings(db, texts):
    def entry(amount, text):
        postings = [NewPosting(role=Role.BANK, amount=n * amount, detail=text) for n in (1, -1)]
        day = date(2026, 1, int(amount))
        return NewEntry(kind=Kind.BANK, dated_on=day, description=text, postings=postings)

    ids = post([entry(Decimal(n), text) for n, text in enumerate(texts, 1)])

    debits = Posting.objects.filter(amount__gt=0).order_by("amount")
    found = debits.values_list("entry", "entry__description", "detail", "booked_on__day")
    assert list(found) == [(ids[n], text, text, n + 1) for n, text in enumerate(texts)]


def test_the_database_refuses_entries_that_only_balance_together(db):
    halves = [
        NewEntry(
            kind=Kind.BANK,
            dated_on=date(2026, 1, 5),
            postings=[NewPosting(role=Role.BANK, amount=Decimal(amount))],
        )
        for amount in (1, -1)
    ]
    with pytest.raises(IntegrityError, match="add up to zero"):
        post(halves)
    assert not Entry.objects.exists()


@pytest.mark.parametrize(
    "change",
    [
        lambda: Posting.objects.update(amount=0),
        lambda: Posting.objects.all().delete(),
        lambda: Entry.objects.update(reference="other"),
    ],
)
def test_the_database_refuses_to_change_what_was_booked(payer, change):
    book("N-1001", "121.00")
    with pytest.raises(DatabaseError, match="Cannot update or delete"):
        change()


def test_an_invoice_cannot_be_booked_twice(payer):
    book("N-1001", "121.00")
    with pytest.raises(IntegrityError):
        book("N-1001", "121.00")


def test_a_credit_note_settles_its_own_invoice_and_no_older_one(payer):
    book("N-1001", "50.00")
    book("N-1002", "121.00")
    book("N-1003", "-121.00", kind=Kind.CREDIT_NOTE, cancels="N-1002")
    assert [item.entry.reference for item in queries.open_items()] == ["N-1001"]
    assert not list(queries.audit())


def test_a_statement_keeps_a_running_balance(api, payer):
    book("N-1002", "-20.00", on="2026-10-02")
    book("N-1001", "121.00", on="2026-09-01")
    lines = api.get("/customers/C-1/statement").json()["items"]
    assert [(line["date"], line["reference"], line["balance"]) for line in lines] == [
        ("2026-09-01", "N-1001", "121.00"),
        ("2026-10-02", "N-1002", "101.00"),
    ]


def test_the_audit_finds_a_balance_that_left_the_ledger(payer):
    entry = book("N-1001", "121.00")
    Item.objects.update(open=100)
    assert list(queries.audit()) == [
        "Customer C-1 has a balance of 100.00, but the receivables account says 121.00.",
        f"Ledger entry {entry} has 100.00 open, but what was set against it leaves 121.00.",
    ]


def test_the_audit_finds_an_entry_that_was_changed_behind_the_triggers(payer):
    entry = book("N-1001", "121.00")
    with connection.cursor() as cursor:
        cursor.execute(
            "BEGIN; SET LOCAL session_replication_role = replica;"
            "UPDATE ledger_posting SET amount = -20 WHERE role = 'vat'; COMMIT"
        )
    assert list(queries.audit()) == [
        f"Ledger entry {entry} does not balance: its postings add up to 1.00."
    ]


def test_the_database_refuses_postings_without_an_entry(db):
    with pytest.raises(IntegrityError, match="must belong to an entry"):
        Posting.objects.bulk_create(
            Posting(entry_id=1, booked_on="2026-08-31", role=Role.BANK, amount=amount)
            for amount in (1, -1)
        )
