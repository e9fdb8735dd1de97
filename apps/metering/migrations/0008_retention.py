import datetime

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("metering", "0007_days_by_month"),
    ]

    operations = [
        migrations.CreateModel(
            name="Retention",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("closed_before", models.DateField(default=datetime.date(2000, 1, 1))),
                ("dropped_before", models.DateField(default=datetime.date(2000, 1, 1))),
            ],
            options={
                "default_permissions": (),
            },
        ),
    ]
