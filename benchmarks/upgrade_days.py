"""The upgrade's move of a million day rows, from one table to one for each month."""

import sys
from importlib import import_module

from django.db import connection

from benchmarks.harness import database, own_peak_mb, report, scale, seconds_of

ROWS, DAYS = 1_000_000, 100
MIGRATION = "apps.metering.migrations.0007_days_by_month"

# In the order in which a fleet sends them: day by day. Each is a whole day of one upload.
AS_RELEASED = """
    CREATE TABLE released (LIKE metering_day);
    DROP TABLE metering_day;
    ALTER TABLE released RENAME TO metering_day;
    ALTER TABLE metering_day ADD PRIMARY KEY (channel_id, day);
    INSERT INTO metering_day (channel_id, day, first_version, peak, amounts, marks, stamps)
    SELECT number %% %(channels)s, DATE '2025-01-01' + number / %(channels)s, 1, 100,
        decode(repeat(md5(number::text), 24), 'hex'), decode(repeat('f4', 96), 'hex'),
        int8send(number)
    FROM generate_series(0, %(rows)s - 1) AS number
"""
CHECKSUM = "SELECT count(*), sum(hash_record(stored)) FROM metering_day AS stored"


def main() -> None:
    rows = round(ROWS * scale())
    move = import_module(MIGRATION).partition
    with database(), connection.cursor() as cursor:
        cursor.execute(AS_RELEASED, {"rows": rows, "channels": max(rows // DAYS, 1)})
        cursor.execute(CHECKSUM)
        before = cursor.fetchone()
        seconds = seconds_of(lambda: move(None, connection.schema_editor()))
        cursor.execute(CHECKSUM)
        if cursor.fetchone() != before:
            sys.exit("The days differ after the move.")
    report(f"Upgrading {rows:,} day rows", seconds / rows * 1e6, "s/million")
    report("Peak memory", own_peak_mb(), "MB")


if __name__ == "__main__":
    main()
