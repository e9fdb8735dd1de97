from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import migrations, models

FILL = """
UPDATE events_feedentry SET correlation_ids = ARRAY(
    SELECT DISTINCT correlation_id FROM events_storedevent WHERE id = ANY (event_ids)
)
"""


class Migration(migrations.Migration):
    dependencies = [("events", "0008_a_table_a_day")]

    operations = [
        migrations.AddField(
            "feedentry", "correlation_ids", ArrayField(models.TextField(), db_default=[])
        ),
        migrations.RunSQL(FILL, migrations.RunSQL.noop),
        migrations.AddIndex(
            "feedentry", GinIndex(fields=["correlation_ids"], name="feed_by_correlation")
        ),
        migrations.RemoveIndex("storedevent", "events_by_correlation"),
    ]
