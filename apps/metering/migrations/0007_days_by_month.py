"""Moves the days to a table that is partitioned by month, committing as it goes.

After a kill it goes on with the rows that are left. Until the end neither table has the name that
Kestrel reads, so a process that was left running fails, and never bills from half of the days.
"""

from datetime import timedelta
from typing import Any

from django.db import migrations, transaction
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

PAGES_AT_A_TIME = 4000

BEGIN = """
    ALTER TABLE metering_day RENAME TO metering_days_to_move;
    ALTER INDEX metering_day_pkey RENAME TO metering_days_to_move_pkey;
    ALTER TABLE metering_days_to_move SET (autovacuum_enabled = false);
    CREATE TABLE metering_days_moved (
        LIKE metering_days_to_move, CONSTRAINT metering_day_pkey PRIMARY KEY (channel_id, day)
    ) PARTITION BY RANGE (day)
"""
PAGES = "SELECT pg_relation_size('metering_days_to_move') / current_setting('block_size')::int"
SOME = "metering_days_to_move WHERE ctid >= %s::tid AND ctid < %s::tid"
MONTH = """
    CREATE TABLE IF NOT EXISTS metering_day_{0:%Y_%m} PARTITION OF metering_days_moved
    FOR VALUES FROM ('{0}') TO ('{1}') WITH (
        autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000,
        autovacuum_vacuum_cost_delay = 0
    )
"""
MOVE = f"""
    WITH taken AS (DELETE FROM {SOME} RETURNING *)
    INSERT INTO metering_days_moved SELECT * FROM taken ORDER BY channel_id, day
"""
KEEP_GRANTS = """
    SELECT format('GRANT %s ON metering_days_moved TO %s', privilege_type,
                  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
    FROM pg_class, aclexplode(relacl) WHERE oid = 'metering_days_to_move'::regclass
"""
END = "DROP TABLE metering_days_to_move; ALTER TABLE metering_days_moved RENAME TO metering_day"


def partition(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
    with editor.connection.cursor() as cursor:

        def column(query: str, *values: str) -> list[Any]:
            cursor.execute(query, values or None)
            return [value for (value,) in cursor.fetchall()]

        kind = column("SELECT relkind FROM pg_class WHERE oid = to_regclass('metering_day')")
        if kind == ["p"]:
            return
        if kind:
            with transaction.atomic():
                cursor.execute(BEGIN)
        for page in range(0, column(PAGES)[0], PAGES_AT_A_TIME):
            bounds = f"({page},0)", f"({page + PAGES_AT_A_TIME},0)"
            months = f"SELECT DISTINCT date_trunc('month', day::timestamp)::date FROM {SOME}"
            for month in column(months, *bounds):
                cursor.execute(MONTH.format(month, (month + timedelta(days=31)).replace(day=1)))
            cursor.execute(MOVE, bounds)
        with transaction.atomic():
            for grant in column(KEEP_GRANTS):
                cursor.execute(grant)
            cursor.execute(END)
        cursor.execute("ANALYZE metering_day (channel_id, day)")


class Migration(migrations.Migration):
    atomic = False

    dependencies = [("metering", "0006_tails")]

    operations = [migrations.RunPython(partition, migrations.RunPython.noop)]
