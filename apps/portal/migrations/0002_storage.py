from django.db import migrations


class Migration(migrations.Migration):
    """Today's rows turn over with every upload, however small a share of the table they are."""

    dependencies = [("portal", "0001_initial")]

    operations = [
        migrations.RunSQL(
            "ALTER TABLE portal_daysummary SET"
            " (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 200000)",
            migrations.RunSQL.noop,
        )
    ]
