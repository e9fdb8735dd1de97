import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("contracts", "0001_initial"),
        ("metering", "0002_storage"),
    ]

    operations = [
        migrations.CreateModel(
            name="UnreadContract",
            fields=[],
            options={
                "verbose_name": "contract without a year-end reading",
                "verbose_name_plural": "contracts without a year-end reading",
                "proxy": True,
                "default_permissions": ("view",),
                "indexes": [],
                "constraints": [],
            },
            bases=("contracts.contract",),
        ),
        migrations.AddField(
            model_name="meter",
            name="installed_at",
            field=models.DateTimeField(
                editable=False, help_text="When an exchange put it in.", null=True
            ),
        ),
        migrations.CreateModel(
            name="CustomerReading",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("read_at", models.DateTimeField()),
                ("registers", models.JSONField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("counted", "Counted"),
                            ("waiting", "Waits for staff"),
                            ("rejected", "Rejected by staff"),
                            ("replaced", "Replaced"),
                        ],
                        max_length=10,
                    ),
                ),
                ("sent_at", models.DateTimeField()),
                (
                    "contract",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="meter_readings",
                        to="contracts.contract",
                    ),
                ),
            ],
            options={
                "verbose_name": "reading from a customer",
                "verbose_name_plural": "readings from customers",
                "indexes": [
                    models.Index(
                        condition=models.Q(("status", "waiting")),
                        fields=["sent_at"],
                        name="waiting_readings",
                    )
                ],
            },
        ),
    ]
