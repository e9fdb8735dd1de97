from django.db import migrations

AS_LATER_DAYS = """
DO $$
DECLARE day regclass;
BEGIN
    FOR day IN SELECT inhrelid FROM pg_inherits WHERE inhparent = 'events_storedevent'::regclass
    LOOP
        EXECUTE format('ALTER TABLE %s SET (autovacuum_vacuum_insert_threshold = -1)', day);
    END LOOP;
END $$
"""


class Migration(migrations.Migration):
    dependencies = [("events", "0009_correlation_on_the_feed")]

    operations = [migrations.RunSQL([AS_LATER_DAYS], migrations.RunSQL.noop)]
