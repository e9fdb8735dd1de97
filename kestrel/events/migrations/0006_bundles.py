import django.contrib.postgres.fields
from django.db import migrations, models

BUNDLE = """
ALTER TABLE events_bundle SET (
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000,
    autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false, toast_tuple_target = 8160
);
LOCK TABLE events_delivery;
INSERT INTO events_bundle (lane_id, first_event_id, event_ids)
SELECT lane_id, min(event_id), array_agg(event_id ORDER BY event_id)
FROM events_delivery GROUP BY lane_id, event_id / 512;
DROP TABLE events_delivery;
CREATE VIEW events_delivery AS SELECT lane_id, event_id FROM events_bundle, unnest(event_ids) event_id;
"""

UNBUNDLE = """
CREATE TABLE events_unbundled AS TABLE events_delivery;
DROP VIEW events_delivery;
ALTER TABLE events_unbundled RENAME TO events_delivery;
ALTER TABLE events_delivery ADD PRIMARY KEY (lane_id, event_id);
"""


class Migration(migrations.Migration):
    dependencies = [("events", "0005_kafka")]

    operations = [
        migrations.CreateModel(
            name="Bundle",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "lane",
                        "first_event_id",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "lane",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=models.CASCADE,
                        to="events.partition",
                    ),
                ),
                (
                    "first_event_id",
                    models.BigIntegerField(help_text="It stays when that event is handled."),
                ),
                ("event_ids", django.contrib.postgres.fields.ArrayField(models.BigIntegerField())),
            ],
        ),
        migrations.RunSQL(BUNDLE, UNBUNDLE),
        migrations.AlterModelOptions("Delivery", {"managed": False}),
    ]
