from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction


def test_sound_books_pass(billed):
    call_command("audit", stdout=(output := StringIO()))

    assert [line.split()[0] for line in output.getvalue().splitlines()] == ["ok"] * 7


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("UPDATE portal_daysummary SET measured_import = 1", "differs from the stored readings"),
        ("UPDATE billing_invoicecounter SET last = 3", "numbers 2 through 3 are missing"),
        ("UPDATE ledger_posting SET amount = 1 WHERE role = 'vat'", "FAILED  The ledger"),
    ],
)
def test_damage_is_listed_and_fails_the_audit(billed, damage, fault):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        cursor.execute(damage)

    with pytest.raises(CommandError, match="The audit found"):
        call_command("audit", stdout=(output := StringIO()))

    assert fault in output.getvalue()
