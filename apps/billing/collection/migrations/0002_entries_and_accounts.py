from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("collection", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="BankAccount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "number",
                    models.CharField(
                        help_text="The IBAN, or the number that its statements give.",
                        max_length=100,
                        unique=True,
                    ),
                ),
                (
                    "name",
                    models.CharField(blank=True, help_text="Such as “Refunds”.", max_length=200),
                ),
            ],
            options={
                "verbose_name": "own bank account",
            },
        ),
        migrations.CreateModel(
            name="BankEntry",
            fields=[
                ("key", models.CharField(max_length=48, primary_key=True, serialize=False)),
                ("account", models.TextField()),
                ("booked_on", models.DateField(db_index=True)),
                ("amount", models.DecimalField(decimal_places=2, max_digits=14)),
                ("reference", models.TextField(null=True)),
                ("entry_reference", models.TextField(blank=True)),
                ("notification_id", models.TextField(blank=True)),
                ("from_notification", models.BooleanField(default=False)),
                ("has_details", models.BooleanField()),
            ],
            options={
                "verbose_name_plural": "bank entries",
            },
        ),
        migrations.AddField(
            model_name="bankline",
            name="is_rest",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="bankstatement",
            name="is_notification",
            field=models.BooleanField(default=False, verbose_name="camt.054"),
        ),
        migrations.AddField(
            model_name="bankstatement",
            name="reversal_reason",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="bankstatement",
            name="reversed_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="bankline",
            name="match",
            field=models.CharField(
                choices=[
                    ("unmatched", "Unmatched"),
                    ("end_to_end_id", "By end-to-end id"),
                    ("batch_id", "By batch id"),
                    ("invoice_number", "By invoice number"),
                    ("iban_and_amount", "By IBAN and amount"),
                    ("staff", "By staff"),
                    ("set_aside", "Not a customer's"),
                    ("bank_charge", "The bank's charge on a return"),
                ],
                default="unmatched",
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="bankstatement",
            name="digest",
            field=models.CharField(db_index=True, editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="bankstatement",
            name="entries",
            field=models.ManyToManyField(related_name="statements", to="collection.bankentry"),
        ),
    ]
