from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("events", "0006_bundles")]

    operations = [
        migrations.AddField(
            model_name="bundle",
            name="published_at",
            field=models.DateTimeField(help_text="Empty for events from the past.", null=True),
        ),
        # Compressing a batch's ids takes longer than all else in settling it.
        migrations.RunSQL(
            [
                f"ALTER TABLE events_{table} ALTER event_ids SET STORAGE EXTERNAL"
                for table in ("receipt", "feedentry")
            ],
            migrations.RunSQL.noop,
        ),
    ]
