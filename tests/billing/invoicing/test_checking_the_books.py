"""The audit finds each kind of damage, and the accrual counts what is not billed yet."""

from datetime import date
from decimal import Decimal

import pytest
from django.db import connection, transaction

from apps.billing import operations, queries
from apps.billing.rating import rate
from tests.support.billing import bill, invoices, send_days, send_total
from tests.support.bus import drain
from tests.support.contracts import EAN, add_household


@pytest.fixture
def books(api, monthly):
    send_days(api, "2026-06-01", "2026-08-01")
    drain("billing.booking")
    bill(api, "2026-08-01")


def damage(statement):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        cursor.execute(statement)


@pytest.mark.parametrize(
    ("statement", "finding"),
    [
        ("DELETE FROM billing_invoice WHERE id = 1", "numbers 1 through 1 are missing"),
        ("DELETE FROM billing_invoice WHERE id = 2", "numbers 2 through 2 are missing"),
        ("UPDATE billing_invoice SET net = net + 1, total = total + 1", "the ledger has"),
        ("""UPDATE billing_invoice SET lines = jsonb_set(lines, '{0,amount}', '"1"')""", "add up"),
        ("UPDATE billing_settlementyear SET state = state - 'charged'", "what it counts on"),
        ("DELETE FROM billing_billeddays WHERE invoice_id = 1", "The billed days of CT-1"),
    ],
)
def test_the_audit_finds_damaged_records(books, statement, finding):
    assert list(queries.audit()) == []

    damage(statement)

    assert finding in " ".join(queries.audit())


def test_the_audit_finds_a_day_billed_twice(books):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("ALTER TABLE billing_billeddays DROP CONSTRAINT no_day_billed_twice")
        cursor.execute("UPDATE billing_billeddays SET ends_on = ends_on + 1 WHERE invoice_id = 1")
        assert f"2026-07-01 is billed twice on {EAN}" in " ".join(queries.audit())
        transaction.set_rollback(True)


def test_the_audit_finds_an_amount_that_a_fresh_rating_does_not_give(api, monthly, monkeypatch):
    send_total(api, "2026-06-01", "2026-07-01", 100)
    with monkeypatch.context() as patch:
        patch.setattr(rate, "MILLI", Decimal("0.002"))
        bill(api, "2026-07-01")

    assert "differs by -25.00 on supply" in " ".join(queries.audit())


def test_a_change_that_billing_missed_is_found_and_mended_by_booking_everything(api, books):
    send_days(api, "2026-06-01", "2026-06-02", "0.2")
    assert list(queries.audit()) == []
    drain("billing.booking")
    damage("DELETE FROM billing_booking")
    assert "changed without billing's knowledge" in " ".join(queries.audit())

    operations.book_everything([EAN])

    assert bill(api, "2026-08-01")["issued"] == 1
    assert list(queries.audit()) == []


def unbilled(until):
    return list(queries.unbilled(date.fromisoformat(until), today=date(2026, 10, 6)))


def test_what_was_delivered_counts_as_unbilled_until_the_day_of_its_invoice(api, clock, monthly):
    clock.set("2026-07-02T09:00:00+02:00")
    send_total(api, "2026-06-01", "2026-07-01", 100)
    bill(api, "2026-07-01")
    clock.set("2026-10-06T09:00:00+02:00")
    send_total(api, "2026-07-01", "2026-07-03", 0)

    [at_months_end], [after] = unbilled("2026-07-01"), unbilled("2026-07-03")

    assert (at_months_end.days, str(at_months_end.net)) == (30, invoices(api)[0]["net"])
    assert (after.days, after.net, after.problem) == (2, Decimal("-0.45"), "")


def test_the_accrual_shows_instalments_and_what_is_missing(api):
    add_household(api, from_="2026-09-01", instalment="121.00")
    send_days(api, "2026-09-01", "2026-10-01")
    bill(api, "2026-10-06")

    [row] = unbilled("2026-10-07")

    assert (row.days, row.instalments) == (35, 200)
    assert "missing: 480 quarter-hours" in row.problem
