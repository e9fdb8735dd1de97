"""A first chart of accounts, numbered the usual Dutch way. The supplier sets its own codes."""

from django.apps.registry import Apps
from django.db import migrations

ACCOUNTS = [
    ("bank", "1100", "Bank"),
    ("receivables", "1300", "Receivables"),
    ("vat", "1500", "VAT payable"),
    ("energy_tax", "1550", "Energy tax payable"),
    ("grid_fees", "1650", "Grid fees payable"),
    ("unmatched", "2000", "Unmatched payments"),
    ("other_bank", "2100", "Other bank transactions"),
    ("taken_over", "2900", "Taken-over balances"),
    ("goodwill", "4500", "Goodwill credits"),
    ("write_offs", "4550", "Write-offs"),
    ("feed_in", "7000", "Feed-in"),
    ("supply", "8000", "Supply"),
    ("exit_fees", "8100", "Exit fees"),
]


def add_accounts(apps: Apps, schema_editor: object) -> None:
    account = apps.get_model("ledger", "Account")
    account.objects.bulk_create(account(role, code, name) for role, code, name in ACCOUNTS)


class Migration(migrations.Migration):
    dependencies = [("ledger", "0001_initial")]
    operations = [migrations.RunPython(add_accounts, migrations.RunPython.noop)]
