from django.db import migrations


class Migration(migrations.Migration):
    """A row per EAN, only to be locked. A crash empties the table, and it fills again by itself."""

    dependencies = [("metering", "0009_agreed_readings")]

    operations = [
        migrations.RunSQL(
            "CREATE UNLOGGED TABLE metering_lock (ean bigint PRIMARY KEY)",
            "DROP TABLE metering_lock",
        )
    ]
