from django.db import migrations

# Streaming rewrites each meter's day 96 times. A share of a table this large is never reached in
# time, so vacuum goes by an absolute number of dead rows. Channels keep room for updates in place.
OFTEN = "autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000"


class Migration(migrations.Migration):
    dependencies = [("metering", "0001_initial")]

    operations = [
        migrations.RunSQL(
            [
                f"ALTER TABLE metering_day SET ({OFTEN}, autovacuum_vacuum_cost_delay = 0)",
                f"ALTER TABLE metering_channel SET ({OFTEN}, fillfactor = 50)",
            ],
            migrations.RunSQL.noop,
        )
    ]
