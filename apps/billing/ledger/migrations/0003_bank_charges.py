from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0002_accounts"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="posting",
            name="known_role",
        ),
        migrations.AlterField(
            model_name="account",
            name="role",
            field=models.CharField(
                choices=[
                    ("bank", "Bank"),
                    ("receivables", "Receivables"),
                    ("unmatched", "Unmatched payments"),
                    ("other_bank", "Other bank transactions"),
                    ("bank_charges", "Bank Charges"),
                    ("taken_over", "Taken-over balances"),
                    ("vat", "VAT"),
                    ("energy_tax", "Energy Tax"),
                    ("grid_fees", "Grid Fees"),
                    ("supply", "Supply"),
                    ("feed_in", "Feed-in"),
                    ("exit_fees", "Exit Fees"),
                    ("goodwill", "Goodwill"),
                    ("write_offs", "Write-offs"),
                ],
                max_length=20,
                primary_key=True,
                serialize=False,
            ),
        ),
        migrations.AlterField(
            model_name="posting",
            name="role",
            field=models.CharField(
                choices=[
                    ("bank", "Bank"),
                    ("receivables", "Receivables"),
                    ("unmatched", "Unmatched payments"),
                    ("other_bank", "Other bank transactions"),
                    ("bank_charges", "Bank Charges"),
                    ("taken_over", "Taken-over balances"),
                    ("vat", "VAT"),
                    ("energy_tax", "Energy Tax"),
                    ("grid_fees", "Grid Fees"),
                    ("supply", "Supply"),
                    ("feed_in", "Feed-in"),
                    ("exit_fees", "Exit Fees"),
                    ("goodwill", "Goodwill"),
                    ("write_offs", "Write-offs"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddConstraint(
            model_name="posting",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "role__in",
                        [
                            "bank",
                            "receivables",
                            "unmatched",
                            "other_bank",
                            "bank_charges",
                            "taken_over",
                            "vat",
                            "energy_tax",
                            "grid_fees",
                            "supply",
                            "feed_in",
                            "exit_fees",
                            "goodwill",
                            "write_offs",
                        ],
                    )
                ),
                name="known_role",
            ),
        ),
        migrations.RunSQL(
            "INSERT INTO ledger_account (role, code, name)"
            " VALUES ('bank_charges', '4600', 'Bank charges')",
            "DELETE FROM ledger_account WHERE role = 'bank_charges'",
        ),
    ]
