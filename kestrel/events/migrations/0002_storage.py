from django.db import migrations

# These tables are small but turn over all the time, so a share of their size is no measure of
# when to vacuum. Truncating would take a lock that stops publishers.
QUEUES = ["delivery", "helddelivery", "lane", "tally", "feedentry"]
OFTEN = """
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000,
    autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false
"""


class Migration(migrations.Migration):
    dependencies = [("events", "0001_initial")]

    operations = [
        migrations.RunSQL(
            """
            CREATE FUNCTION events_partition(subject text, partitions int) RETURNS int
            IMMUTABLE PARALLEL SAFE
            RETURN 1 + mod(hashtext(subject) & 2147483647, partitions)
            """,
            "DROP FUNCTION events_partition",
        ),
        migrations.RunSQL(
            [f"ALTER TABLE events_{table} SET ({OFTEN})" for table in QUEUES],
            migrations.RunSQL.noop,
        ),
    ]
