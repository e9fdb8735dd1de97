from django.db import migrations, models


class Migration(migrations.Migration):
    """Pages keep some room, so that a streamed day's row is soon updated in place."""

    dependencies = [("portal", "0003_login_addresses")]

    operations = [
        migrations.AddField("daysummary", "import_quarters", models.SmallIntegerField(null=True)),
        migrations.AddField("daysummary", "export_quarters", models.SmallIntegerField(null=True)),
        migrations.RunSQL(
            "ALTER TABLE portal_daysummary SET (fillfactor = 75)", migrations.RunSQL.noop
        ),
    ]
